"""Receives a request's body: a small one before the app is called, a large one only when the app reads it."""

import asyncio
import contextlib
import io
import time
from collections.abc import Callable, Coroutine
from typing import Any

from werkzeug.exceptions import ClientDisconnected

from dementia_risk.web import limits
from dementia_risk.web.capacity import Ticket
from dementia_risk.web.problems import Problem

Message = dict[str, Any]
Receive = Callable[[], Coroutine[Any, Any, Message]]

DRAIN_SECONDS = 2
# In the scope of a request that came in one piece, as most do, and so cannot stall.
CAME_WHOLE = "dementia_risk.came_whole"


class RequestBody(io.RawIOBase):
    """The app's `wsgi.input`. What has not arrived when the app is called, it must read in a thread."""

    def __init__(self, receive: Receive, ticket: Ticket, seconds: float) -> None:
        self.has_arrived = False
        self._receive = receive
        self._ticket = ticket
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._unread = b""
        self._loop = asyncio.get_running_loop()

    async def receive_if_small(self, *, may_stall: bool) -> None:
        """On the event loop, where a stalled client holds nothing but a socket."""
        try:
            async with asyncio.timeout(self._seconds if may_stall else None):
                while not self.has_arrived and len(self._unread) <= limits.INLINE_BYTES:
                    self._unread += self._part_of(await self._receive())
        except TimeoutError:
            raise self._too_slow() from None

    async def drain(self) -> None:
        """Closing on unread bytes resets the connection, and the client would not see why it was refused."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass

    def readable(self) -> bool:
        return True

    def readall(self) -> bytes:
        parts = [self._unread]
        self._unread = b""
        while not self.has_arrived:
            parts.append(self._wait_for_part())
        return b"".join(parts)

    def readinto(self, buffer: Any) -> int:
        while not self._unread and not self.has_arrived:
            self._unread = self._wait_for_part()
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size

    def _wait_for_part(self) -> bytes:
        if self._ticket.queue is None:
            # A refused request is answered on the loop, which a hook that reads the body would stop.
            raise ClientDisconnected
        arrival = asyncio.run_coroutine_threadsafe(self._receive(), self._loop)
        try:
            part = self._part_of(arrival.result(self._deadline - time.monotonic()))
        except TimeoutError:
            arrival.cancel()
            raise self._too_slow() from None
        self._ticket.hold(len(part))
        if self.has_arrived:
            self._ticket.move_to("compute")
        return part

    def _part_of(self, message: Message) -> bytes:
        if message["type"] == "http.disconnect":
            raise ClientDisconnected  # half a body is never scored
        self.has_arrived = not message["more_body"]
        return message["body"]

    def _too_slow(self) -> Problem:
        return Problem("timeout", f"The body did not arrive within {self._seconds:g} seconds.")
