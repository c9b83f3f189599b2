"""A recipe's list of codes matches cells however they are spelt, and however long the list is."""

import time

import polars as pl
import pytest

from dementia_training.cohort.columns import Columns


def holds(cells, codes):
    return Columns(pl.DataFrame({"code": cells}), ["code"]).holds("code", codes).tolist()


@pytest.mark.parametrize(
    ("cells", "codes", "expected"),
    [
        (["1.0", "yes", "2", "0", None], ["1"], [True, True, False, False, False]),
        (["AD", "ad ", "Ad", "MCI", "3"], ["AD", "ad", "3.0", "3"], [True, True, True, False, True]),
        ([1, 2, None], ["2", "7"], [False, True, False]),
        (["a", None], [], [False, False]),
    ],
)
def test_spellings(cells, codes, expected):
    assert holds(cells, codes) == expected


def test_thousands_of_ids_take_one_pass():
    ids = [f"P{number}" for number in range(6000)]
    started = time.process_time()
    assert holds(ids, ids[::2]) == [True, False] * 3000
    assert time.process_time() - started < 10
