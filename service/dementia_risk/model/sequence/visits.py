"""From dated, coded records to the visits that a sequence model reads. Training and scoring share this code.

It works on columns, for one patient or for a whole database. Days count from 1970-01-01.
"""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from dementia_risk.strict_struct import StrictStruct

Ints = NDArray[np.int64]
Domain = Literal["condition", "measurement", "drug", "procedure", "observation"]
DOMAINS: tuple[Domain, ...] = get_args(Domain)
Count = Annotated[int, Meta(ge=1, le=50_000)]

# Later than any date, and under half the room that `person_days` leaves for a person.
NEVER = 2**22
# An undated record lies before every look-back, yet still shows that a diagnosis was made.
UNDATED = -NEVER


class SequenceRules(StrictStruct, frozen=True, kw_only=True):
    """Which of a patient's records a model reads."""

    # For `next_visit`, time runs back from the latest visit: when the next will be is not known.
    target: Literal["horizon", "next_visit"]
    domains: tuple[Domain, ...]
    look_back_days: Count
    fewest_visits: Count
    # Of more visits than this, the latest are read.
    most_visits: Count
    fewest_known_share: Annotated[float, Meta(ge=0, le=1)] = 0.5


class Records(NamedTuple):
    person: Ints  # numbered from 0
    domain: Ints  # position in DOMAINS
    concept: Ints
    day: Ints
    # The day on which the record's visit began; its own day if it has no visit.
    visit_start: Ints

    def take(self, rows: NDArray | slice) -> "Records":
        """The records in these rows."""
        return Records(*(column[rows] for column in self))


class Windows(NamedTuple):
    """What was known of some people, each on a given day."""

    # By person: where their visits start, and one more entry for the end.
    bounds: Ints
    # By visit, oldest first.
    days_before: Ints
    # By record.
    visit: Ints
    records: Records


def person_days(person: Ints, day: Ints) -> Ints:
    """One number that sorts by person, then by day."""
    return person.astype(np.int64) * (4 * NEVER) + (day + 2 * NEVER)


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every position of several ranges, after the range that it belongs to."""
    lengths = ends - starts
    owner = np.arange(len(starts)).repeat(lengths)
    return owner, np.arange(len(owner)) + (ends - lengths.cumsum())[owner]


def _run_starts(keys: Ints) -> Ints:
    is_start = np.ones(len(keys), bool)
    is_start[1:] = keys[1:] != keys[:-1]
    return is_start.nonzero()[0]


class Visits:
    """Records of visits that began on one day are one visit, which is dated by its first record.

    So neither the order of a file nor any later record or visit can alter what was known on a day.
    """

    def __init__(self, records: Records, rules: SequenceRules, hidden: Ints) -> None:
        """`hidden` concepts are not read, and do not show that a visit took place."""
        self._rules = rules
        is_read = np.array([domain in rules.domains for domain in DOMAINS])[records.domain]
        rows = (is_read & ~np.isin(records.concept, hidden)).nonzero()[0]
        person, day = records.person[rows], records.day[rows]
        began = person_days(person, np.minimum(records.visit_start[rows], day))
        order = began.argsort(kind="stable")
        starts = _run_starts(began[order])
        first = np.minimum.reduceat(person_days(person, day)[order], starts)
        keys = first.repeat(np.diff(starts, append=len(order)))
        again = keys.argsort(kind="stable")
        self._records = records.take(rows[order[again]])
        starts = _run_starts(keys[again])
        self._bounds = np.append(starts, len(keys))
        self._keys = keys[again[starts]]
        self.person = self._records.person[starts]
        self.day = self._keys - person_days(self.person, np.zeros_like(self.person))

    def count(self, person: Ints, as_of: Ints) -> Ints:
        """The visits within the look-back from the day `as_of`, which is itself included."""
        first, end, _ = self._spans(person, as_of)
        return end - first

    def windows(self, person: Ints, as_of: Ints) -> Windows:
        """What was known of each of these people on their day `as_of`."""
        first, end, anchor = self._spans(person, as_of)
        first = np.maximum(first, end - self._rules.most_visits)
        row, visits = spread(first, end)
        visit, at = spread(self._bounds[visits], self._bounds[visits + 1])
        # A stay in hospital may go on past the day.
        is_known = self._records.day[at] <= as_of[row][visit]
        return Windows(
            np.append(0, (end - first).cumsum()),
            anchor[row] - self.day[visits],
            visit[is_known],
            self._records.take(at[is_known]),
        )

    def _spans(self, person: Ints, as_of: Ints) -> tuple[Ints, Ints, Ints]:
        def after(day: Ints) -> Ints:
            return self._keys.searchsorted(person_days(person, day), side="right")

        look_back = self._rules.look_back_days
        first, end, anchor = after(as_of - look_back), after(as_of), as_of
        if self._rules.target == "next_visit" and len(self.day):
            anchor = np.where(end > first, self.day[end - 1], as_of)
            first = after(anchor - look_back)
        return first, end, anchor


class Lookup:
    """From concept ids to the codes that they are read as. A combined drug is read as each ingredient."""

    def __init__(self, reads: Mapping[int, Iterable[int]]) -> None:
        pairs = sorted((concept, code) for concept, codes in reads.items() for code in codes)
        self._concepts, self._codes = np.array(pairs, np.int64).reshape(-1, 2).T.copy()

    def find(self, concept: Ints) -> tuple[Ints, Ints]:
        """The positions in `concept` that are read, and the code of each."""
        known = self._concepts
        rows, at = spread(known.searchsorted(concept), known.searchsorted(concept, side="right"))
        return rows, self._codes[at]
