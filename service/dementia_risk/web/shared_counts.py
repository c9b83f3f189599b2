"""Keeps the metrics' values in memory that the master shares with its workers.

prometheus_client would share them through files in the temporary folder. A worker dies when that folder is
full, and cannot start once a cleaner has deleted it. This memory has no name and takes no disk.

Each process writes only to a slot of its own. A new worker takes over a slot that a dead one has left, and
counts on from there, so that counts survive and the memory does not grow with each reload.
"""

import mmap
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from prometheus_client import CollectorRegistry, Metric, values
from prometheus_client.registry import Collector

# The system gives memory only to the pages that are written, so a slot's room is all but free.
_MOST_SERIES = 65_536
_NAMES_START = 8 * _MOST_SERIES
_SLOT_BYTES = 256 * _MOST_SERIES
# During a reload, the old workers and the new ones run side by side.
_SLOTS_PER_WORKER = 4


class _Series(msgspec.Struct, frozen=True, array_like=True):
    metric: str
    name: str
    labels: tuple[tuple[str, str], ...]
    is_gauge: bool


class Slot:
    """An array of numbers, followed by a line of JSON for each that names its series."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SLOT_BYTES)
        self.numbers = memoryview(self._memory)[:_NAMES_START].cast("d")
        self._positions: dict[_Series, int] = {}
        self._end = _NAMES_START

    def series(self) -> list[_Series]:
        """The series in the order of their numbers. One that is still being named is left out."""
        return msgspec.json.Decoder(_Series).decode_lines(self._names())

    def take_over(self) -> None:
        """Prepares this process to write here."""
        self._positions = {series: position for position, series in enumerate(self.series())}
        self._end = _NAMES_START + len(self._names())

    def position_of(self, series: _Series) -> int | None:
        """Where a series' number is kept, or None if it is new and the slot is full."""
        if series not in self._positions:
            line = msgspec.json.encode(series) + b"\n"
            if len(self._positions) == _MOST_SERIES or self._end + len(line) >= _SLOT_BYTES:
                return None
            self._memory[self._end : self._end + len(line)] = line
            self._end += len(line)
            self._positions[series] = len(self._positions)
        return self._positions[series]

    def clear_gauges(self) -> None:
        """Call this when the slot's worker has ended, since a gauge describes a living one."""
        for position, series in enumerate(self.series()):
            if series.is_gauge:
                self.numbers[position] = 0.0

    def _names(self) -> bytes:
        written = self._memory[_NAMES_START : self._memory.find(b"\0", _NAMES_START)]
        return written[: written.rfind(b"\n") + 1]


class _Value:
    """What prometheus_client keeps for each series. `slot` and `lock` are this process's own."""

    slot: Slot
    lock: threading.Lock
    every: list["_Value"] = []

    def __init__(
        self, kind: str, metric: str, name: str, keys: Sequence[str], texts: Sequence[str], *_: Any, **__: Any
    ) -> None:
        self._series = _Series(metric, name, tuple(zip(keys, texts, strict=True)), kind == "gauge")
        with self.lock:
            self.every.append(self)
            self.find_place()

    def find_place(self) -> None:
        self._position = self.slot.position_of(self._series)

    def inc(self, amount: float) -> None:
        if self._position is not None:
            with self.lock:
                self.slot.numbers[self._position] += amount

    def get(self) -> float:
        return 0.0 if self._position is None else self.slot.numbers[self._position]

    def get_exemplar(self) -> None:
        return None

    def set(self, value: float, timestamp: float | None = None) -> None:
        if self._position is not None:
            self.slot.numbers[self._position] = value


slots: list[Slot] = []  # the master's comes first; there are none under another WSGI server


def share(workers: int) -> None:
    """Call this in the master, before any metric is defined."""
    slots.extend(Slot() for _ in range(1 + _SLOTS_PER_WORKER * workers))
    write_to(slots[0])
    values.ValueClass = _Value


def free_slot(taken: Sequence[Slot]) -> Slot:
    """A slot for a new worker. If there is none left, it still serves, and its counts go unreported."""
    return next((slot for slot in slots[1:] if slot not in taken), None) or Slot()


def write_to(slot: Slot) -> None:
    """Makes this process count in the given slot. A worker calls this as soon as it is forked."""
    slot.take_over()
    _Value.slot, _Value.lock = slot, threading.Lock()
    for value in _Value.every:
        value.find_place()


class Totals(Collector):
    """The metrics of a registry, summed over every process."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._registry = registry

    def collect(self) -> Iterator[Metric]:
        """Each metric, with its series."""
        totals: dict[str, dict[_Series, float]] = defaultdict(lambda: defaultdict(float))
        for slot in slots:
            for series, number in zip(slot.series(), slot.numbers, strict=False):
                if number or not series.is_gauge:
                    totals[series.metric][series] += number
        for own in self._registry.collect():
            metric = Metric(own.name, own.documentation, own.type)
            _add_samples(metric, totals[own.name])
            yield metric


def _add_samples(metric: Metric, totals: dict[_Series, float]) -> None:
    """A histogram keeps each bucket's own count, in rising order, and reports the count up to each."""
    so_far: dict[tuple[tuple[str, str], ...], float] = defaultdict(float)
    for series, total in totals.items():
        if series.name == f"{metric.name}_bucket":
            labels = series.labels[:-1]  # without `le`
            so_far[labels] += total
            metric.add_sample(series.name, dict(series.labels), so_far[labels])
        else:
            metric.add_sample(series.name, dict(series.labels), total)
    for labels, count in so_far.items():
        metric.add_sample(f"{metric.name}_count", dict(labels), count)
