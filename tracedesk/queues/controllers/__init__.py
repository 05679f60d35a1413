"""Routes for queues, for their items, and for invitations, which can name queues."""
