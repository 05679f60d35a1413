"""Routes for getting in, for one's own account, for members and keys, and for an organisation's settings."""
