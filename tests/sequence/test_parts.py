"""A cohort is drawn from one part of the database at a time, and does not depend on where the parts end."""

import numpy as np
import pytest

from dementia_risk.records.omop import tables as omop_tables
from dementia_training.sequence import simulated
from tests.sequence.support import drawn_from, recipe


@pytest.mark.parametrize("omop", [{}, {"target": "next_visit"}])
def test_parts_change_nothing(omop, monkeypatch):
    tables = simulated.simulate(201)
    whole = drawn_from(tables, recipe(omop))
    monkeypatch.setattr(omop_tables, "PEOPLE_PER_PART", 50)
    parted = drawn_from(tables, recipe(omop))
    assert (parted.flow, parted.codes, parted.reads) == (whole.flow, whole.codes, whole.reads)
    np.testing.assert_array_equal(parted.ids, whole.ids)
    np.testing.assert_array_equal(parted.histories.bounds, whole.histories.bounds)
    np.testing.assert_array_equal(parted.histories.days_before, whole.histories.days_before)
    np.testing.assert_array_equal(parted.histories.bags.toarray(), whole.histories.bags.toarray())
