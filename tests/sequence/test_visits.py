"""Visits, against a plain reading of the rules."""

from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dementia_risk.model.sequence.visits import DOMAINS, Lookup, Records, SequenceRules, Visits

HIDDEN = 9
days = st.integers(-20, 40)
records = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(5, 9), days, days), max_size=30
)
rules = st.builds(
    SequenceRules,
    target=st.sampled_from(["horizon", "next_visit"]),
    domains=st.just(("condition", "drug")),
    look_back_days=st.integers(1, 40),
    fewest_visits=st.just(1),
    most_visits=st.integers(1, 8),
)


def by_hand(rows, rules, person, as_of):
    """Sees nothing after `as_of`."""
    groups = defaultdict(list)
    for whose, domain, concept, day, start in rows:
        if whose == person and day <= as_of and DOMAINS[domain] in rules.domains and concept != HIDDEN:
            groups[min(start, day)].append((day, concept))
    visits = defaultdict(list)
    for group in groups.values():
        visits[min(group)[0]] += group
    anchor = as_of
    if rules.target == "next_visit":
        anchor = max((day for day in visits if day > as_of - rules.look_back_days), default=as_of)
    return [
        (anchor - day, sorted(visits[day])) for day in sorted(visits) if day > anchor - rules.look_back_days
    ]


@given(records, rules, st.lists(st.tuples(st.integers(0, 3), days), min_size=1, max_size=4))
def test_windows_are_what_was_known_on_the_day(rows, rules, asked):
    visits = Visits(Records(*np.array(rows, np.int64).reshape(-1, 5).T), rules, np.array([HIDDEN]))
    person, as_of = np.array(asked).T
    windows, counts = visits.windows(person, as_of), visits.count(person, as_of)
    for row, (whose, day) in enumerate(asked):
        found = []
        for visit in range(windows.bounds[row], windows.bounds[row + 1]):
            own = windows.records.take(windows.visit == visit)
            found.append((windows.days_before[visit], sorted(zip(own.day, own.concept, strict=True))))
        expected = by_hand(rows, rules, whose, day)
        assert found == expected[-rules.most_visits :]
        assert counts[row] == len(expected)


def test_a_combined_drug_is_read_as_each_ingredient():
    rows, codes = Lookup({2**62: [1, 0], 7: [3]}).find(np.array([7, 8, 2**62, 2**62 + 1]))
    assert (rows.tolist(), codes.tolist()) == ([0, 2, 2], [3, 0, 1])
