"""What uvicorn leaves undone, chiefly limits on headers that never end and answers that are never read."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from dementia_risk.web import limits
from dementia_risk.web.server.adapter import SLOW_UPLOAD_FACTOR
from dementia_risk.web.server.request_body import CAME_WHOLE

_HEADERS_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
)
# Java's HttpClient and `curl --http2` send this. uvicorn declines it, and in doing so loses the body.
_HTTP_2_OFFER = b"\r\nUpgrade: h2c"


class Connection(HttpToolsProtocol):
    _header_deadline: asyncio.TimerHandle | None = None
    _reader_deadline: asyncio.TimerHandle | None = None
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._header_deadline = self._abort_after(1)

    def connection_lost(self, exc: Exception | None) -> None:
        for deadline in (self._header_deadline, self._reader_deadline):
            if deadline:
                deadline.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        cycle = self.cycle
        buffered = len(cycle.body) if cycle else 0
        if not (cycle and cycle.more_body) and _HTTP_2_OFFER in data:
            headers, blank_line, rest = data.partition(b"\r\n\r\n")
            data = headers.replace(_HTTP_2_OFFER, b"") + blank_line + rest
        super().data_received(data)
        if self.cycle is not cycle or (cycle and len(cycle.body) > buffered):
            self._header_bytes = 0
            if self.cycle is not cycle and not self.cycle.more_body:
                self.cycle.scope[CAME_WHOLE] = True  # type: ignore[literal-required]
            if self._header_deadline:
                self._header_deadline.cancel()
                self._header_deadline = None
            return
        # These bytes completed no headers and added nothing to a body.
        self._header_bytes += len(data)
        if self._header_bytes > limits.HEADER_BYTES:
            self.transport.write(_HEADERS_TOO_LARGE)
            self.transport.close()
        elif not self._header_deadline and cycle and cycle.response_complete:
            self._header_deadline = self._abort_after(1)

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        if self.scope["http_version"] == "1.0":
            _answer_without_chunks(self.cycle)

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has sent a whole request and closed its own half is still waiting for the answer."""
        cycle = self.cycle
        # asyncio cannot keep half of a TLS connection open.
        if cycle is None or cycle.more_body or cycle.response_complete or self.scheme == "https":
            return False
        cycle.keep_alive = False
        return True

    def pause_writing(self) -> None:
        super().pause_writing()
        self._reader_deadline = self._abort_after(SLOW_UPLOAD_FACTOR)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._reader_deadline:
            self._reader_deadline.cancel()

    def shutdown(self) -> None:
        if self.cycle is None:
            # Accepted a moment ago: its request is on the way, and a client does not retry a first request.
            self.loop.call_later(1, super().shutdown)
        else:
            super().shutdown()

    def _abort_after(self, stalls: float) -> asyncio.TimerHandle:
        return self.loop.call_later(stalls * self.config.app.stall_seconds, self.transport.abort)  # type: ignore[union-attr]


def _answer_without_chunks(cycle: RequestResponseCycle) -> None:
    """HTTP/1.0 has no chunks and no `100 Continue`. An answer of unknown length ends with its connection."""
    cycle.chunked_encoding = cycle.waiting_for_100_continue = False
    send = cycle.send

    async def send_as_it_is(message: Any) -> None:
        # uvicorn checks unchunked bytes against the length that is still to come.
        cycle.expected_content_length = len(message.get("body", b""))
        await send(message)

    cycle.send = send_as_it_is  # type: ignore[method-assign]
