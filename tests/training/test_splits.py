import datetime
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.errors import CohortError
from dementia_training.export.heads import Predicted
from dementia_training.fitting.cross_validation import Fitter, cross_validate
from dementia_training.fitting.splits import design_for
from tests.training.support import binary_table, recipe, run_training

DESIGNS = [
    {"method": "k-fold", "repeats": 2},
    {"method": "hold-out"},
    {"method": "leave-one-out"},
    {"method": "by-site", "column": "site"},
    {"method": "by-date", "column": "seen", "test_from": datetime.date(2020, 1, 1)},
]


@pytest.fixture(scope="module")
def visits():
    """Simulated; some people are seen at two sites, and on both sides of the date."""
    random = np.random.default_rng(0)
    person = random.integers(90, size=300)
    return binary_table(300, slopes=(2, 1)).with_columns(
        person=person,
        site=(person + (random.random(300) < 0.05)) % 3,
        seen=pl.date(pl.Series(2015 + person // 13 + random.integers(2, size=300)), 6, 1),
    )


@pytest.mark.parametrize("validation", DESIGNS, ids=lambda design: design["method"])
def test_no_person_is_on_both_sides(visits, validation, tmp_path):
    study = recipe(person="person", validation=validation, learners=["logistic"])
    design = design_for(read_cohort(study, visits), study.validation)
    person = visits["person"].to_numpy()
    for splits in design.repeats:
        for train, test in splits:
            assert not set(person[train]) & set(person[test])
        assert sorted(np.concatenate([test for _, test in splits])) == sorted(set(design.tested))
    if "test_from" in validation:
        assert design.tested.tolist() == (visits["seen"].dt.year() >= 2020).arg_true().to_list()
    assert run_training(tmp_path, visits, study).evaluation.metrics["auc"].value > 0.75


def test_a_learning_curve_grows_to_the_full_training_size(tmp_path):
    run = run_training(tmp_path, binary_table(), recipe(validation={"repeats": 1, "learning_curve": True}))
    assert [point.people for point in run.development.learning_curve] == [120, 240, 360, 480]
    assert run.development.learning_curve[-1].value == pytest.approx(run.evaluation.metrics["auc"].value)


def test_one_site_cannot_be_held_out(visits):
    study = recipe(validation={"method": "by-site", "column": "site"})
    with pytest.raises(CohortError, match="only one site"):
        design_for(read_cohort(study, visits.with_columns(site=1)), study.validation)


@dataclass
class Echo:
    """Answers with each row's own number, or with -1 for a row that it was fitted on."""

    seen: np.ndarray
    contenders: dict
    method: str = "echo"

    def answer(self, cohort, rows):
        value = np.where(np.isin(rows, self.seen), -1.0, rows)
        return Predicted(value, value[:, None] + [-1, 1])


@pytest.mark.parametrize("validation", DESIGNS, ids=lambda design: design["method"])
def test_the_loop_gives_each_row_the_answer_of_a_model_that_never_saw_it(visits, validation):
    study = recipe(person="person", validation=validation)
    cohort = read_cohort(study, visits)
    design = design_for(cohort, study.validation)

    def fit(rows, seed):
        contenders = {"always": Echo(rows, {})}
        if design.tested[0] in rows:
            contenders["in some folds"] = Echo(rows, {})
        return Echo(rows, contenders)

    validated = cross_validate(cohort, study, design, Fitter(fit, in_process=True), fit_final=True)
    expected = np.tile(design.tested, (len(design.repeats), 1))
    assert validated.predictions.predicted.tolist() == expected.tolist()
    assert validated.predictions.interval[..., 1].tolist() == (expected + 1).tolist()
    assert list(validated.contenders) == ["always"]
    assert validated.contenders["always"].predicted.tolist() == expected.tolist()
    assert validated.final.seen.tolist() == cohort.rows.tolist()
