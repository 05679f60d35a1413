"""The `tracedesk` command."""
