"""With no `as_of`, nothing that is already recorded lies in the future."""

from datetime import date, timedelta

import pytest

from tests.charts.fhir import assessed, bmi, mmse, observation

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


def test_a_score_dated_years_ahead_is_named_and_replaces_nothing():
    chart = [mmse(24, on(-30)), mmse(30, on(9000)) | {"id": "new"}]
    summary = assessed(*chart, as_of=None).summary
    assert summary["headline"] == assessed(chart[0], as_of=None).summary["headline"]
    assert any("dated in the future" in found["text"] for found in summary["findings"])


@pytest.mark.parametrize("scores", [(0, 6), (6, 0), (1.5,)])
def test_doubt_is_settled_upwards_where_a_high_score_is_the_sign(scores):
    ad8 = [observation("71722-3", score, "{score}") | {"id": f"ad8-{score}"} for score in scores]
    assert "AD8 is over 1" in assessed(bmi(), *ad8).advice[0]
