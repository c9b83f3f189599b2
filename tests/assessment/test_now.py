"""With no `as_of`, nothing that is already recorded lies in the future."""

from datetime import date, timedelta

import pytest

from tests.charts.fhir import assessed, bmi, mmse

TODAY = date.today()


def on(days):
    return (TODAY + timedelta(days)).isoformat()


@pytest.fixture(autouse=True)
def no_fixed_day(monkeypatch):
    monkeypatch.delenv("DEMENTIA_RISK_AS_OF", raising=False)


@pytest.mark.parametrize("moment", [f"{on(1)}T08:00:00+11:00", on(40)])
def test_a_low_score_dated_after_the_servers_today_gives_advice(moment):
    chart = [bmi(), mmse(29, on(-100)), mmse(19, moment) | {"id": "new"}]
    assert assessed(*chart, as_of=None).summary["state"] == "needs_assessment"
    assert not assessed(*chart, as_of=TODAY).advice


def test_a_normal_score_with_an_impossible_date_does_not_undo_a_low_one():
    assert assessed(mmse(19, on(-30)), mmse(29, on(3000)) | {"id": "new"}, as_of=None).advice
