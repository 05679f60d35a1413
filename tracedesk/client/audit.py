from collections.abc import Iterator, Sequence
from typing import Any, cast

from tracedesk.client.transport import Transport, given
from tracedesk.client.types import Record


class _OfALog:
    def __init__(self, transport: Transport, *path: str) -> None:
        self._transport, self._path = transport, path

    def _call(self, method: str, *segments: str, body: Any = None, **query: Any) -> Record:
        return cast(Record, self._transport.call(method, *self._path, *segments, body=body, query=query))


class AuditLog(_OfALog):
    """The keyword arguments are the routes' query parameters, with `from_` for `from`."""

    def entries(self, *, limit: int | None = None, **filters: Any) -> Iterator[Record]:
        """Newest first; with `after`, a seq, oldest first."""
        return self._transport.rows("entries", *self._path, query=filters, limit=limit)

    def export(self, **query: Any) -> Iterator[bytes]:
        return self._transport.download(*self._path, "export", query=query)

    def checkpoint(self) -> Record:
        return self._call("GET", "checkpoint")

    def verify(self) -> Record:
        """Has the server check the log as it is stored."""
        return self._call("GET", "verify")

    def public_keys(self) -> Sequence[Record]:
        return cast(list[Record], self._call("GET", "public-keys")["public_keys"])


class Webhooks(_OfALog):
    def create(self, url: str, actions: Sequence[str] = ()) -> Record:
        return self._call("POST", body={"url": url, "actions": actions})

    def update(self, webhook_id: str, **changes: Any) -> Record:
        return self._call("PATCH", webhook_id, body=given(**changes))

    def delete(self, webhook_id: str) -> None:
        self._call("DELETE", webhook_id)

    def test(self, webhook_id: str) -> Record:
        return self._call("POST", webhook_id, "test")

    def deliveries(self, webhook_id: str, *, limit: int | None = None) -> Iterator[Record]:
        return self._transport.rows("deliveries", *self._path, webhook_id, "deliveries", query={}, limit=limit)

    def retry(self, webhook_id: str, delivery_id: str) -> Record:
        return self._call("POST", webhook_id, "deliveries", delivery_id, "retry")

    def list(self) -> Sequence[Record]:
        return cast(Sequence[Record], self._call("GET")["webhooks"])
