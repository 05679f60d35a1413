"""Tracedesk: human review of LLM traces."""
