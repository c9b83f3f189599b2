"""Runs the WSGI app on an event-loop worker.

A small request is answered inline once its body is in, so a stalled client holds nothing but a socket. A view
that needs a large body or slow work says so (see `exchange`), and gets a place in a bounded queue or a 503.
"""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import unquote

from dementia_risk.web import limits, logs, metrics
from dementia_risk.web.exchange import BODY, LANE, REFUSAL, STARTED, BodyNeeded, ThreadNeeded
from dementia_risk.web.problems import Problem, too_large

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# A large body gets this many times the patience of a small one.
SLOW_UPLOAD_FACTOR = 6
DRAIN_SECONDS = 2
# In the scope of a request that came whole, as most do, and so needs no timer.
HAS_ARRIVED = "dementia_risk.has_arrived"
_HEADER_KEYS = {
    b"content-length": "CONTENT_LENGTH",
    b"content-type": "CONTENT_TYPE",
    **{
        name.encode(): "HTTP_" + name.upper().replace("-", "_")
        for name in ("accept", "accept-encoding", "authorization", "connection", "host", "user-agent")
    },
}


class _Disconnected(Exception):
    pass


class _Queue:
    def __init__(self, threads: int, places: int) -> None:
        self.threads = ThreadPoolExecutor(threads)  # starts none until it is used, after the fork
        self.free_places = places


class Adapter:
    def __init__(self, app: Callable[..., Iterable[bytes]], stall_seconds: float) -> None:
        self.app = app
        self.stall_seconds = stall_seconds
        self.open_requests = 0
        self.held_bytes = 0
        self.queues = {
            "compute": _Queue(limits.COMPUTE_THREADS, limits.COMPUTE_REQUESTS),
            "fetch": _Queue(limits.FETCH_THREADS, limits.FETCH_REQUESTS),
        }

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        call = _Call(self, _environ(scope), receive, send)
        self.open_requests += 1
        try:
            await call.serve(HAS_ARRIVED in scope)
        except _Disconnected:
            pass  # half a body is never scored
        except Exception as error:
            # uvicorn would log the message. Left unfinished, the answer is cut off and the client can tell.
            metrics.FAULTS.inc()
            logs.write("fault", fault=logs.fault(error))
        finally:
            self.open_requests -= 1
            call.hold(0)
            call.leave_queue()


class _Call:
    """One request, from its headers to the end of its answer."""

    _held_bytes = 0
    _queue: _Queue | None = None

    def __init__(self, adapter: Adapter, environ: dict[str, Any], receive: Receive, send: Send) -> None:
        self._adapter = adapter
        self._environ = environ
        self._receive = receive
        self._send = send
        self._length = int(environ.get("CONTENT_LENGTH", 0))

    async def serve(self, has_arrived: bool) -> None:
        try:
            if self._adapter.open_requests > limits.OPEN_REQUESTS:
                raise _overloaded()
            if self._length <= limits.INLINE_BYTES and "HTTP_TRANSFER_ENCODING" not in self._environ:
                reading = self._read(limits.INLINE_BYTES)
                await (reading if has_arrived else _within(self._adapter.stall_seconds, reading))
            pieces = await self._run_app()
        except Problem as problem:
            self.hold(0)
            self.leave_queue()
            self._environ[REFUSAL] = problem.with_traceback(None)  # whose frames hold the body so far
            pieces = self._adapter.app(self._environ, self._start_response)
        await self._respond(pieces)

    async def _run_app(self) -> Iterable[bytes]:
        while True:
            try:
                if self._queue is None:
                    return self._adapter.app(self._environ, self._start_response)
                return await self._in_thread(self._adapter.app, self._environ, self._start_response)
            except ThreadNeeded as need:
                self._join_queue(need.lane)
            except BodyNeeded as need:
                await _within(self._adapter.stall_seconds * SLOW_UPLOAD_FACTOR, self._read(need.limit_bytes))
                if self._held_bytes:
                    self._join_queue("compute")

    async def _read(self, limit_bytes: int) -> None:
        if self._length > limit_bytes:
            raise too_large(limit_bytes)
        parts = []
        size = 0
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise _Disconnected
            size += len(message["body"])
            if size > limit_bytes:
                raise too_large(limit_bytes)
            if size > limits.INLINE_BYTES:
                self.hold(size)
                if self._adapter.held_bytes > limits.HELD_BYTES:
                    raise _overloaded()
            parts.append(message["body"])
            if not message["more_body"]:
                self._environ[BODY] = b"".join(parts)
                return

    def hold(self, size: int) -> None:
        self._adapter.held_bytes += size - self._held_bytes
        self._held_bytes = size

    def _join_queue(self, lane: str) -> None:
        self.leave_queue()
        queue = self._adapter.queues[lane]
        if not queue.free_places:
            raise _overloaded()
        queue.free_places -= 1
        self._queue = queue
        self._environ[LANE] = lane

    def leave_queue(self) -> None:
        if self._queue:
            self._queue.free_places += 1
            self._queue = None

    def _in_thread(self, function: Callable[..., Any], *arguments: Any) -> Awaitable[Any]:
        assert self._queue
        return asyncio.get_running_loop().run_in_executor(self._queue.threads, function, *arguments)

    def _start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> None:
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        self._head: Message = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}

    async def _respond(self, pieces: Iterable[bytes]) -> None:
        is_unread = self._environ[BODY] is None
        if is_unread:
            self._head["headers"].append((b"connection", b"close"))
        try:
            await self._send(self._head)
            if self._queue and not is_unread and not isinstance(pieces, list):
                await self._stream(pieces)
                rest = b""
            else:
                rest = b"".join(pieces)
        finally:
            if hasattr(pieces, "close"):
                pieces.close()
        await self._send({"type": "http.response.body", "body": rest, "more_body": is_unread})
        if is_unread:
            await self._drain()
            await self._send({"type": "http.response.body"})

    async def _stream(self, pieces: Iterable[bytes]) -> None:
        """Each piece is made only when the client has taken the last, and none once it has gone."""
        gone = asyncio.ensure_future(self._receive())
        remaining = iter(pieces)
        try:
            while not gone.done() and (piece := await self._in_thread(next, remaining, None)) is not None:
                await self._send({"type": "http.response.body", "body": piece, "more_body": True})
            if gone.done():
                raise _Disconnected
        finally:
            gone.cancel()

    async def _drain(self) -> None:
        """Closing on unread bytes resets the connection, and the client would not see why it was refused."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass


async def _within(seconds: float, reading: Awaitable[None]) -> None:
    try:
        async with asyncio.timeout(seconds):
            await reading
    except TimeoutError:
        raise Problem("timeout", f"The body did not arrive within {seconds:g} seconds.") from None


def _overloaded() -> Problem:
    return Problem("overloaded", "The service is at its limit. Try again shortly.")


def _environ(scope: Message) -> dict[str, Any]:
    host, port = scope["server"]
    environ = {
        "REQUEST_METHOD": scope["method"],
        # WSGI wants the path's bytes as Latin-1; ASGI's `path` has already been read as UTF-8.
        "PATH_INFO": unquote(scope["raw_path"].decode("latin-1"), "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        LANE: "loop",
        BODY: None,
        STARTED: time.perf_counter(),
    }
    for name, value in scope["headers"]:
        key = _HEADER_KEYS.get(name) or "HTTP_" + name.decode("latin-1").upper().replace("-", "_")
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ
