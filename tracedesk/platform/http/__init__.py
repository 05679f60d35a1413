"""How a function becomes a route: parsing, its transaction, replies and their description."""
