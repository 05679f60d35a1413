"""Routes for one's own account, for a project's members and keys, and for the operator."""
