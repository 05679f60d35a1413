"""Routes for queues and their items, and for invitations and imports, which can name queues."""
