"""The private PostgreSQL that `tracedesk serve` runs when it is given no database."""
