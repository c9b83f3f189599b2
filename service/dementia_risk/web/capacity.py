"""How a worker shares its threads and memory between requests, and what it tells the app of that.

A quick request is answered on the event loop. Any other has a thread and a place in a bounded queue, or gets
a 503. Batches have one lane of queues and single patients another, so that no batch can turn a clinician
away. Under another WSGI server there is no ticket, and that server's threads do the work.
"""

import threading
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from flask import has_request_context, request

from dementia_risk.web import limits
from dementia_risk.web.problems import overloaded

# Keys that the server puts in the WSGI environment.
TICKET = "dementia_risk.ticket"
REFUSAL = "dementia_risk.refusal"  # a Problem for the app to answer with
STARTED = "dementia_risk.started"  # when the headers arrived

QueueName = Literal["upload", "compute", "fetch"]
T = TypeVar("T")


def slow(
    when: Callable[..., bool] = lambda service, **arguments: True, *, is_batch: bool = False
) -> Callable[[T], T]:
    """Marks a view that would hold up the event loop. `when` takes the service and the route's arguments."""

    def mark(view: Any) -> Any:
        view.is_slow = when
        view.is_batch = is_batch
        return view

    return mark


def reserve_memory(work_bytes: int) -> None:
    """Waits until this request may use that much memory in all, or raises a 503. Call it before the work."""
    if has_request_context() and (ticket := request.environ.get(TICKET)) and ticket.queue:
        ticket.reserve(work_bytes)


def reserve_more_memory(more_bytes: int) -> None:
    """The same for a request that cannot wait, as while it fetches, and on top of what it has already."""
    ticket = request.environ.get(TICKET) if has_request_context() else None
    if ticket and ticket.queue and not ticket.try_to_reserve_more(more_bytes):
        raise overloaded()


def keep_memory(work_bytes: int) -> None:
    """Gives back all but that much, which a streamed answer needs for as long as it is being read."""
    if ticket := request.environ.get(TICKET):
        ticket.keep(work_bytes)


def join_fetch_queue() -> None:
    """A slow view calls this before it waits on another server, so that others can compute meanwhile."""
    if ticket := request.environ.get(TICKET):
        ticket.move_to("fetch")


class _Queue:
    """Admits `places` requests, of which `at_once` may work at the same time."""

    def __init__(self, at_once: int, places: int) -> None:
        self.turns = threading.Semaphore(at_once)
        self.places = threading.Semaphore(places)


class _Lane:
    """The queues of one kind of request, the bytes of its large bodies, and the memory it has reserved."""

    def __init__(self, fetches: _Queue, most_work_bytes: int, least_work_bytes: int) -> None:
        self.queues: dict[QueueName, _Queue] = {
            "upload": _Queue(limits.UPLOAD_REQUESTS, limits.UPLOAD_REQUESTS),
            "compute": _Queue(limits.COMPUTE_AT_ONCE, limits.COMPUTE_REQUESTS),
            "fetch": fetches,
        }
        self.most_work_bytes = most_work_bytes
        self.least_work_bytes = least_work_bytes  # for each request, on top of what it asks for
        self.held_bytes = self.work_bytes = 0


class Capacity:
    """One worker's lanes."""

    THREADS = 2 * (limits.UPLOAD_REQUESTS + limits.COMPUTE_REQUESTS) + limits.FETCH_REQUESTS

    def __init__(self) -> None:
        fetches = _Queue(limits.FETCH_AT_ONCE, limits.FETCH_REQUESTS)
        self.patients = _Lane(fetches, limits.WORK_BYTES, 0)
        self.batches = _Lane(fetches, limits.BATCH_WORK_BYTES, limits.WORK_PER_BATCH)
        self.changed = threading.Condition()  # guards every count of bytes

    def has_room(self, lane: _Lane, more_bytes: int) -> bool:
        """Whether a lane may reserve that much more memory."""
        in_all = self.patients.work_bytes + self.batches.work_bytes
        return more_bytes <= min(limits.WORK_BYTES - in_all, lane.most_work_bytes - lane.work_bytes)


class Ticket:
    """One request's share of a worker: a place in at most one queue, its body's bytes, and memory."""

    def __init__(self, capacity: Capacity, *, is_batch: bool) -> None:
        self._capacity = capacity
        self._lane = capacity.batches if is_batch else capacity.patients
        self._held_bytes = self._work_bytes = 0
        self.queue: _Queue | None = None

    def join(self, name: QueueName) -> None:
        """Takes a place in this queue instead of any other, or raises a 503."""
        queue = self._lane.queues[name]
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
        with self._capacity.changed:
            self._held_bytes += more_bytes
            self._lane.held_bytes += more_bytes
            if self._lane.held_bytes > limits.HELD_BYTES:
                self._give_back_bytes()
                raise overloaded()

    def reserve(self, work_bytes: int) -> None:
        """From within `run`: waits until the request has at least that much memory, or raises a 503."""
        capacity, lane = self._capacity, self._lane
        wanted = min(work_bytes + lane.least_work_bytes, lane.most_work_bytes)
        if wanted <= self._work_bytes or self.try_to_reserve_more(wanted - self._work_bytes):
            return
        # It waits with neither memory nor a turn, since those who can free memory may need both.
        self._turns.release()
        try:
            with capacity.changed:
                self._set_work_bytes(0)
                if not capacity.changed.wait_for(
                    lambda: self.try_to_reserve_more(wanted), limits.WORK_WAIT_SECONDS
                ):
                    raise overloaded()
        finally:
            self._turns.acquire()

    def try_to_reserve_more(self, more_bytes: int) -> bool:
        """Adds to the request's memory if there is room now."""
        with self._capacity.changed:
            if not self._capacity.has_room(self._lane, more_bytes):
                return False
            self._set_work_bytes(self._work_bytes + more_bytes)
            return True

    def keep(self, work_bytes: int) -> None:
        """Gives back whatever memory the request has beyond that much."""
        if self._work_bytes:
            with self._capacity.changed:
                self._set_work_bytes(min(self._work_bytes, work_bytes + self._lane.least_work_bytes))

    def leave(self) -> None:
        """Gives back everything."""
        if self.queue:
            self.queue.places.release()
            self.queue = None
            with self._capacity.changed:
                self._give_back_bytes()
                self._set_work_bytes(0)

    def _give_back_bytes(self) -> None:
        self._lane.held_bytes -= self._held_bytes
        self._held_bytes = 0

    def _set_work_bytes(self, work_bytes: int) -> None:
        if work_bytes < self._work_bytes:
            self._capacity.changed.notify_all()
        self._lane.work_bytes += work_bytes - self._work_bytes
        self._work_bytes = work_bytes
