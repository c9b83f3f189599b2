"""The last days of follow-up, and what is said of the days that FHIR cannot vouch for."""

import numpy as np
import pytest

from dementia_risk.model.catalog import open_model
from dementia_risk.model.sequence.visits import NEVER
from dementia_risk.records.cohort import Design, extract_cohort
from dementia_risk.records.cohort.follow_up import CENSORED, DEATH, DEMENTIA, Courses
from dementia_training.simulated_charts.fhir import write_fhir
from dementia_training.simulated_charts.people import INDEX_DATE, LAST_DAY, simulate


@pytest.mark.parametrize(
    ("diagnosed", "died", "expected"),
    [(110, 120, DEMENTIA), (125, 120, DEATH), (110, 140, CENSORED), (110, NEVER, CENSORED)],
)
def test_a_diagnosis_before_a_death_that_counts_counts_too(diagnosed, died, expected):
    courses = Courses(*np.array([[0], [-400], [100], [diagnosed], [died]]))
    assert courses.follow()[1].tolist() == [expected]


def test_fhir_says_that_silence_understates_risk_only_where_records_stop(tmp_path):
    def notes(name, people):
        write_fhir(people, tmp_path / name)
        return " ".join(extract_cohort(tmp_path / name, open_model("thin").checks, Design(INDEX_DATE)).notes)

    people = simulate(300)
    assert "the observed risk is too low" in notes("everyone", people)
    assert "too low" not in notes(
        "stayed", [each for each in people if each.died or each.last_seen == LAST_DAY]
    )
