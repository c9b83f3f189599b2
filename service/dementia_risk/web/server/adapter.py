"""Runs the Flask app, once for each request, on an event-loop worker.

The route and the size of the body decide beforehand whether it runs on the loop or in a thread. The usual
ASGI adapters give every request a thread, which stalled clients can use up.
"""

import asyncio
import contextvars
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote

from flask import Flask
from werkzeug.exceptions import ClientDisconnected, HTTPException

from dementia_risk.web import limits, logs, metrics, outlets
from dementia_risk.web.capacity import REFUSAL, STARTED, TICKET, Capacity, Ticket
from dementia_risk.web.problems import Problem, overloaded
from dementia_risk.web.server.request_body import CAME_WHOLE, Message, Receive, RequestBody
from dementia_risk.web.service import EXTENSION, Service

Send = Callable[[Message], Awaitable[None]]
T = TypeVar("T")

# A large body gets this many times the patience of a small one.
SLOW_UPLOAD_FACTOR = 6
# A longer answer is sent in slices, so that it counts against the limits until the client has taken it.
_SLICE_BYTES = 256 * limits.KB


class Adapter:
    """The ASGI application of one worker."""

    def __init__(self, app: Flask, stall_seconds: float) -> None:
        self.app = app
        self.service: Service = app.extensions[EXTENSION]
        self.stall_seconds = stall_seconds
        self.open_requests = 0
        self.capacity = Capacity()
        self.threads = ThreadPoolExecutor(Capacity.THREADS)  # starts each when it is needed, after the fork
        self.kind_of = lru_cache(256)(self._kind_of)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope.get("type") == "lifespan":
            return await self._live(receive, send)
        call = _Call(self, scope, receive, send)
        self.open_requests += 1
        try:
            await call.serve()
        except ClientDisconnected:
            if call.request_id:  # otherwise it left before there was an answer to cut
                logs.write("answer_cut", request_id=call.request_id, reason="client_gone")
        except asyncio.CancelledError:
            logs.write("answer_cut", request_id=call.request_id, reason="worker_stopping")
        except Exception as error:
            # uvicorn would log the message. Left unfinished, the answer is cut off and the client can tell.
            metrics.FAULTS.inc()
            logs.write("fault", fault=logs.fault(error))
        finally:
            self.open_requests -= 1
            call.ticket.leave()

    async def _live(self, receive: Receive, send: Send) -> None:
        """ASGI's lifespan. Its end comes just after uvicorn has cancelled any requests that were left."""
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.sleep(0)  # each of them logs that it was cut
        outlets.finish()
        await send({"type": "lifespan.shutdown.complete"})

    def _kind_of(self, method: str, path: str) -> tuple[bool, bool]:
        """Whether a request is slow, and whether it is a batch."""
        try:
            endpoint, arguments = self.app.url_map.bind("").match(path, method)
        except HTTPException:
            return False, False
        view: Any = self.app.view_functions[endpoint]
        if not hasattr(view, "is_slow"):
            return False, False
        return view.is_slow(self.service, **arguments), view.is_batch


class _Call:
    """One request, from its headers to the end of its answer."""

    def __init__(self, adapter: Adapter, scope: Message, receive: Receive, send: Send) -> None:
        self._adapter = adapter
        self._scope = scope
        self._receive = receive
        self._send = send
        # Flask keeps the request in context variables, and a streamed answer may pass between threads.
        self._context = contextvars.Context()
        self._environ = environ = _environ(scope)
        self._is_slow, is_batch = adapter.kind_of(scope["method"], scope["path"])
        self.ticket = environ[TICKET] = Ticket(adapter.capacity, is_batch=is_batch)
        self._headers: list[tuple[bytes, bytes]] = []
        self._is_in_a_thread = False

        self._is_large = int(environ.get("CONTENT_LENGTH", 0)) > limits.INLINE_BYTES
        seconds = adapter.stall_seconds
        if self._is_large or "HTTP_TRANSFER_ENCODING" in environ:
            seconds *= SLOW_UPLOAD_FACTOR
        self._body = environ["wsgi.input"] = RequestBody(receive, self.ticket, seconds)

    @property
    def request_id(self) -> str | None:
        """The id in the log, which a request has once the app has begun its answer."""
        return dict(self._headers).get(b"x-request-id", b"").decode() or None

    async def serve(self) -> None:
        try:
            await self._choose_queue()
        except Problem as problem:
            # The app words the refusal, so that it is logged and has the usual headers.
            self.ticket.leave()
            self._environ[REFUSAL] = problem.with_traceback(None)
        await self._respond(await self._run(self._adapter.app, self._environ, self._start_response))

    async def _choose_queue(self) -> None:
        """A quick request joins none."""
        adapter, environ = self._adapter, self._environ
        if adapter.open_requests > limits.OPEN_REQUESTS:
            raise overloaded()
        if not self._is_large:
            await self._body.receive_if_small(may_stall=CAME_WHOLE not in self._scope)
        if key_set := adapter.service.gate.key_set_to_refresh(environ.get("HTTP_AUTHORIZATION", "")):
            self.ticket.join("fetch")
            await self._run(key_set.refresh)
            self.ticket.leave()
        if not self._body.has_arrived:
            self.ticket.join("upload")
        elif self._is_slow:
            self.ticket.join("compute")

    async def _run(self, work: Callable[..., T], *arguments: Any) -> T:
        if self.ticket.queue is None:
            return self._context.run(work, *arguments)
        self._is_in_a_thread = True
        running = asyncio.get_running_loop().run_in_executor(
            self._adapter.threads, self._context.run, self.ticket.run, work, *arguments
        )
        try:
            return await running
        finally:
            self._is_in_a_thread = running.cancelled()  # a thread cannot be stopped

    def _start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> None:
        self._status = int(status[:3])
        self._headers = [(name.lower().encode("latin-1"), text.encode("latin-1")) for name, text in headers]

    async def _respond(self, pieces: Iterable[bytes]) -> None:
        is_unread = not self._body.has_arrived
        if is_unread:
            self._headers.append((b"connection", b"close"))
        try:
            await self._send(
                {"type": "http.response.start", "status": self._status, "headers": self._headers}
            )
            if b"content-length" in dict(self._headers):
                rest = self._context.run(b"".join, pieces)
                if len(rest) > _SLICE_BYTES:
                    self.ticket.keep(len(rest))
                    await self._stream(_slices(rest))
                    rest = b""
            else:
                rest = b""
                await self._stream(self._made_one_by_one(pieces))
        finally:
            if hasattr(pieces, "close") and not self._is_in_a_thread:
                self._context.run(pieces.close)
        await self._send({"type": "http.response.body", "body": rest, "more_body": is_unread})
        if is_unread:
            self.ticket.leave()
            await self._body.drain()
            await self._send({"type": "http.response.body"})

    async def _made_one_by_one(self, pieces: Iterable[bytes]) -> AsyncIterator[bytes]:
        remaining = iter(pieces)
        while (piece := await self._run(next, remaining, None)) is not None:
            yield piece

    async def _stream(self, pieces: AsyncIterator[bytes]) -> None:
        """Each piece is made only when the client has taken the last, and none once it has gone."""
        gone = asyncio.ensure_future(self._wait_until_gone())
        try:
            async for piece in pieces:
                await self._send({"type": "http.response.body", "body": piece, "more_body": True})
                if gone.done():
                    raise ClientDisconnected
        finally:
            gone.cancel()

    async def _wait_until_gone(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass


async def _slices(answer: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(answer), _SLICE_BYTES):
        yield answer[start : start + _SLICE_BYTES]


def _environ(scope: Message) -> dict[str, Any]:
    host, port = scope["server"]
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        # WSGI wants the path's bytes as Latin-1; ASGI's `path` has already been read as UTF-8.
        "PATH_INFO": unquote(scope["raw_path"].decode("latin-1"), "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.input_terminated": True,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
        STARTED: time.perf_counter(),
    }
    for name, value in scope["headers"]:
        if b"_" in name:
            continue  # in WSGI it could pass for a header with hyphens that a proxy vouches for
        key = name.decode("latin-1").upper().replace("-", "_")
        if key not in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            key = f"HTTP_{key}"
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ
