"""The operator's view of every tenant. It reads no trace content."""
