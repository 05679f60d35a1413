"""The typed Python client of Tracedesk's HTTP API."""

from tracedesk.client.admin import AdminClient
from tracedesk.client.api import Client
from tracedesk.client.person import PersonClient
from tracedesk.client.transport import ApiError, TracedeskError

__all__ = ["AdminClient", "ApiError", "Client", "PersonClient", "TracedeskError"]
