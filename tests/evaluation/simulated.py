"""Simulated predictions whose truth is known."""

import numpy as np
from scipy.special import expit, logit

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.manifest import Credit, Outcome
from dementia_training.cohort.cohort import Step
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.evaluation.curves import LearningPoint
from dementia_training.report import Behaviour, Candidate, Development, Run

HORIZON_YEARS = 5


def predictions_of(predicted, observed, weight=None, **others):
    weight = np.ones(len(observed)) if weight is None else weight
    defaults = {"kind": "risk", "population_weight": weight, "person": np.arange(len(observed))}
    return Predictions(
        predicted=np.atleast_2d(predicted),
        observed=observed.astype(float),
        weight=weight,
        **defaults | others,
    )


def risks_and_outcomes(people, seed=0):
    random = np.random.default_rng(seed)
    risk = expit(random.normal(-2, 1.2, people))
    return risk, random.random(people) < risk


def followed_up(people, seed, true_risk):
    """Dementia, death and drop-out over five years, weighted by the Kaplan-Meier estimate of drop-out."""
    random = np.random.default_rng(seed)
    predicted = expit(random.normal(-2, 1.1, people))
    risk = true_risk(predicted)
    chance = random.random(people)
    demented = chance < risk
    # Those at higher risk also die more often.
    dies = ~demented & (random.random(people) < 0.1 + 0.4 * risk)
    ends = np.where(demented | dies, random.uniform(0, HORIZON_YEARS, people), HORIZON_YEARS)
    leaves = random.exponential(15, people)
    known, time = ends <= leaves, np.minimum(ends, leaves)
    order = np.argsort(time, kind="stable")
    staying = np.empty(people)
    staying[order] = np.cumprod(1 - ~known[order] / np.arange(people, 0, -1))
    weight = np.divide(1, staying, where=known, out=np.zeros(people))
    return predictions_of(predicted, demented & known, weight, population_weight=np.ones(people))


TRUE_RISKS = {
    "calibrated": lambda predicted: predicted,
    "too extreme": lambda predicted: expit(0.7 * logit(predicted) - 0.3),
    "bent": lambda predicted: expit(logit(predicted) - 0.1 * (logit(predicted) + 2) ** 2),
}


def band_coverage(people, seed, true_risk):
    """The share of a cohort's calibration curve at which the band holds the true risk."""
    curve = evaluate(followed_up(people, seed, true_risk), seed=seed).calibration
    truth = true_risk(np.array(curve.predicted))
    return np.mean((curve.low <= truth) & (truth <= curve.high))


def simulated_run(people=1500, kind="risk", distort=lambda predicted: predicted, **changes):
    random = np.random.default_rng(3)
    inputs = [
        Input(name="age", type="number", label="Age", unit="years", valid=(60, 100)),
        Input(name="mmse", type="integer", label="MMSE", valid=(0, 30)),
        Input(name="sex", type="category", label="Sex", values=("female", "male")),
        Input(name="diabetes", type="boolean", label="Diabetes", optional=True),
    ]
    values = np.column_stack(
        [
            random.uniform(60, 95, people),
            30 - random.poisson(3, people),
            random.integers(2, size=people),
            np.where(random.random(people) < 0.1, np.nan, random.random(people) < 0.2),
        ]
    )
    link = expit if kind == "risk" else np.asarray

    def predict(rows, weights=(0.08, -0.45, 0.2, 0.7)):
        return link(np.nan_to_num(rows - [77, 27, 0.5, 0.2]) @ weights - 2.4)

    truth = predict(values)
    observed = random.random(people) < truth if kind == "risk" else truth + random.normal(size=people)
    groups = {
        "Sex": np.array(["female", "male"])[values[:, 2].astype(int)],
        "Age": np.array(["60 to 74", "75 to 93", "94 and over"])[np.digitize(values[:, 0], [75, 94.9])],
    }
    interval = np.stack([truth - 1.645, truth + 1.645], axis=-1)[None] if kind == "continuous" else None
    predictions = predictions_of(distort(truth), observed, kind=kind, subgroups=groups, interval=interval)
    parts = {
        "id": "simulated",
        "title": "Five-year dementia risk",
        "outcome": Outcome(kind=kind, description="Dementia within 5 years", interval_coverage=0.9),
        "population": "People aged 60 to 95",
        "data": Credit(source="Simulated people"),
        "design": "Predictions are the true risks.",
        "predictions": predictions,
        "evaluation": evaluate(predictions, thresholds=[0.1, 0.25]),
        "baselines": {"Age and sex": predictions_of(predict(values, (0.08, 0, 0.2, 0)), observed, kind=kind)},
        "flow": [Step("Rows read", people + 40), Step("Outside the supported ages", people)],
        "development": Development(
            parameters=5,
            candidates=[Candidate("logistic", 21, True), Candidate("spline", 4)],
            steps=["No inputs were selected."],
            learning_curve=[LearningPoint(300, 0.74), LearningPoint(600, 0.78), LearningPoint(1200, 0.79)],
        ),
        "behaviour": Behaviour(inputs=inputs, values=values, weight=np.ones(people), predict=predict),
    }
    return Run(**parts | changes)


if __name__ == "__main__":
    print("| People | " + " | ".join(name.capitalize() for name in TRUE_RISKS) + " |\n" + "| --- " * 4 + "|")
    for size in (300, 3000):
        cells = [
            np.mean([band_coverage(size, 200 * at + seed, truth) for seed in range(200)])
            for at, truth in enumerate(TRUE_RISKS.values())
        ]
        print(f"| {size:,} | {' | '.join(f'{share:.1%}' for share in cells)} |", flush=True)
