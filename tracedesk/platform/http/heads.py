"""Limits on a request's line and headers, of which uvicorn's fast parser has none."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD = 128 * 1024
HEAD_SECONDS = 30


class LimitedProtocol(HttpToolsProtocol):
    _is_in_head, _head_size = True, 0
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(HEAD_SECONDS, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        was_in_head = self._is_in_head
        super().data_received(data)
        if self._is_in_head and not self.transport.is_closing():
            self._head_size += len(data) * was_in_head
            self._timer = self._timer or self.loop.call_later(HEAD_SECONDS, self.transport.close)
            if self._head_size > MAX_HEAD:
                self.send_400_response(f"The address and headers are larger than the limit of {MAX_HEAD // 1024} KiB.")

    def on_message_begin(self) -> None:
        self._is_in_head, self._head_size = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._is_in_head = False
        self._stop_timer()
        super().on_headers_complete()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
