"""The typed Python client of Tracedesk's HTTP API."""

from tracedesk.client.api import Client
from tracedesk.client.transport import ApiError, TracedeskError

__all__ = ["ApiError", "Client", "TracedeskError"]
