"""How a worker shares its threads and memory between requests, and what it tells the app of that.

A quick request is answered on the event loop. Any other has a thread and a place in one of three bounded
queues, or gets a 503. Under another WSGI server there is no ticket, and that server's threads do the work.
"""

import threading
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from flask import request

from dementia_risk.web import limits
from dementia_risk.web.problems import overloaded

# Keys that the server puts in the WSGI environment.
TICKET = "dementia_risk.ticket"
REFUSAL = "dementia_risk.refusal"  # a Problem for the app to answer with
STARTED = "dementia_risk.started"  # when the headers arrived

QueueName = Literal["upload", "compute", "fetch"]
T = TypeVar("T")


def slow(when: Callable[..., bool] = lambda service, **arguments: True) -> Callable[[T], T]:
    """Marks a view that would hold up the event loop. `when` takes the service and the route's arguments."""

    def mark(view: Any) -> Any:
        view.is_slow = when
        return view

    return mark


def join_fetch_queue() -> None:
    """A slow view calls this before it waits on another server, so that others can compute meanwhile."""
    if ticket := request.environ.get(TICKET):
        ticket.move_to("fetch")


class _Queue:
    """Admits `places` requests, of which `at_once` may work at the same time."""

    def __init__(self, at_once: int, places: int) -> None:
        self.turns = threading.Semaphore(at_once)
        self.places = threading.Semaphore(places)


class Capacity:
    """One worker's queues, and the bytes of the large bodies that it holds."""

    THREADS = limits.UPLOAD_REQUESTS + limits.COMPUTE_REQUESTS + limits.FETCH_REQUESTS

    def __init__(self) -> None:
        self.queues: dict[QueueName, _Queue] = {
            "upload": _Queue(limits.UPLOAD_REQUESTS, limits.UPLOAD_REQUESTS),
            "compute": _Queue(limits.COMPUTE_AT_ONCE, limits.COMPUTE_REQUESTS),
            "fetch": _Queue(limits.FETCH_AT_ONCE, limits.FETCH_REQUESTS),
        }
        self.held_bytes = 0
        self.lock = threading.Lock()


class Ticket:
    """One request's share of a worker: a place in at most one queue, and the bytes of its body."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._held_bytes = 0
        self.queue: _Queue | None = None

    def join(self, name: QueueName) -> None:
        """Takes a place in this queue instead of any other, or raises a 503."""
        queue = self._capacity.queues[name]
        if queue is self.queue:
            return
        if not queue.places.acquire(blocking=False):
            raise overloaded()
        if self.queue:
            self.queue.places.release()
        self.queue = queue

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Waits for a turn in the queue, and does the work. Call it in a thread."""
        self._take_turn()
        try:
            return work(*arguments)
        finally:
            self._turns.release()

    def move_to(self, name: QueueName) -> None:
        """From within `run`: gives up this turn, and waits for one in another queue."""
        self.join(name)
        self._turns.release()
        self._take_turn()

    def _take_turn(self) -> None:
        assert self.queue
        self._turns = self.queue.turns
        self._turns.acquire()

    def hold(self, more_bytes: int) -> None:
        """Counts another part of a large body. Over the limit, it gives back all of them and raises a 503."""
        with self._capacity.lock:
            self._held_bytes += more_bytes
            self._capacity.held_bytes += more_bytes
            if self._capacity.held_bytes > limits.HELD_BYTES:
                self._give_back_bytes()
                raise overloaded()

    def leave(self) -> None:
        if self.queue:
            self.queue.places.release()
            self.queue = None
            with self._capacity.lock:
                self._give_back_bytes()

    def _give_back_bytes(self) -> None:
        self._capacity.held_bytes -= self._held_bytes
        self._held_bytes = 0
