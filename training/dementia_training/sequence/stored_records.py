"""A database's coded records, kept on disk and read back a few thousand people at a time."""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from dementia_risk.model.sequence.visits import Ints, Records
from dementia_risk.records.spool import Spool, spools


class StoredRecords:
    """Parts of consecutive people, each with all of their records. `stored_records` makes one."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        # The first person of each part, and one more entry for the end.
        self._bounds = [0]

    @property
    def people(self) -> int:
        """The number of people so far."""
        return self._bounds[-1]

    def add(self, records: Records, people: int) -> None:
        """Keep the records of the next `people`, who are numbered from 0 within them."""
        numbered = records._replace(person=records.person + self.people)
        self._spool.add((str(self.people), column.tobytes()) for column in numbered)
        self._bounds.append(self.people + people)

    def __iter__(self) -> Iterator[Records]:
        for first in self._bounds[:-1]:
            yield Records(*(np.frombuffer(column, np.int64) for column in self._spool.get(str(first))))

    def beside(self, person: Ints) -> Iterator[tuple[Records, slice]]:
        """Each part, with the rows of the ascending `person` that belong to it."""
        edges = person.searchsorted(self._bounds).tolist()
        return zip(self, map(slice, edges, edges[1:]), strict=True)


@contextmanager
def stored_records() -> Iterator[StoredRecords]:
    """An empty store to fill within the block. It can be read afterwards, for as long as anyone holds it."""
    with ExitStack() as stack:
        [spool] = stack.enter_context(spools("records"))
        stored = StoredRecords(spool)
        yield stored
        spool.seal()
        weakref.finalize(stored, stack.pop_all().close)
