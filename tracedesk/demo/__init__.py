"""The sample project of `tracedesk serve --demo`."""
