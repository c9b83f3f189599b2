"""Fits every model on one set of training rows, calibrates each, and chooses the simplest that is as good."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.visits import Ints
from dementia_training.cohort import Rows
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation import Predictions
from dementia_training.evaluation.ranking import log_odds
from dementia_training.export.heads import Head
from dementia_training.fitting.candidates import simplest_as_good
from dementia_training.fitting.cross_validation import run_folds
from dementia_training.fitting.pipeline import FEWEST_OF_EACH_OUTCOME, fit_head
from dementia_training.fitting.splits import Design, Split, thinned
from dementia_training.learners.regression import log_loss
from dementia_training.learners.settings import read_settings
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import LstmSettings
from dementia_training.sequence.cohort import SequenceCohort
from dementia_training.sequence.counts import fit_age_and_sex, fit_boosting, fit_lasso
from dementia_training.sequence.histories import Histories, Labelled, Scorer

AGE_AND_SEX, LASSO, BOOSTING, ENSEMBLE = (
    "Age and sex",
    "Lasso on counts",
    "Boosting on counts",
    "LSTM ensemble",
)
CHOSEN = "The simplest that is as good"
# These people stop each model's training, choose among the models and fit the calibrator. The models are not
# fitted again with them, since a network trained anew would no longer suit its calibrator.
TUNING_SHARE = 0.25
_LEARNERS = {"lasso": LASSO, "boosting": BOOSTING, "lstm": "LSTM"}


class Contenders(NamedTuple):
    """The count models are fitted in any case, and so is age and sex, which can win only by default."""

    name_starts: tuple[str, ...]
    lstm: LstmSettings | None


def contenders_of(recipe: Recipe) -> Contenders:
    listed: dict = {}
    for entry in recipe.learners or _LEARNERS:
        listed |= entry if isinstance(entry, dict) else {entry: None}
    for name, settings in listed.items():
        if name not in _LEARNERS or not isinstance(settings, dict | None if name == "lstm" else type(None)):
            raise RecipeError(
                f"learners: with `omop`, write lasso, boosting, lstm or `lstm: {{hidden: 50}}`. Check {name}."
            )
    if "lstm" in listed and not find_spec("torch"):
        raise RecipeError(
            'The LSTM needs the `sequence` extra. In the project folder, run: pip install ".[sequence]". '
            "Or set `learners: [lasso, boosting]`."
        )
    return Contenders(
        (*[AGE_AND_SEX] * (not recipe.learners), *(_LEARNERS[name] for name in listed)),
        read_settings(listed["lstm"] or {}, LstmSettings) if "lstm" in listed else None,
    )


@dataclass(frozen=True)
class Fit:
    # The cohort's codes that enough of the training people had, and those of them that are inputs.
    common: Ints
    inputs: Ints
    # Simplest first.
    models: dict[str, tuple[Scorer, Head]]
    chosen: str

    def predict(self, histories: Histories, name: str) -> Floats:
        scorer, head = self.models[name]
        return head(scorer.score(histories.keep(self.inputs)))


def fit_models(drawn: SequenceCohort, rows: Rows, recipe: Recipe, seed: int) -> Fit:
    assert recipe.omop
    cohort, contenders = drawn.cohort, contenders_of(recipe)
    has_code = _by_person(cohort.person[rows]) @ drawn.histories.take(rows).counts() > 0
    common = np.flatnonzero(has_code.sum(axis=0) >= recipe.omop.fewest_people_per_code)
    inputs = common[drawn.is_allowed[common]]
    if not len(inputs):
        raise CohortError(
            f"No code was recorded for {recipe.omop.fewest_people_per_code} people of a training fold. "
            "Use a larger cohort, or change `fewest_people_per_code` or `drug_classes`."
        )
    held_out = thinned(cohort, rows, TUNING_SHARE, seed)
    train, tuning = (_labelled(drawn, part, inputs) for part in (np.setdiff1d(rows, held_out), held_out))
    scorers = dict(_scorers(drawn, inputs, train, tuning, contenders.lstm, seed))
    histories = drawn.histories.take(held_out).keep(inputs)
    models, losses = {}, {}
    for name, scorer in scorers.items():
        score = scorer.score(histories)
        models[name] = scorer, (head := fit_head(cohort, held_out, score, recipe))
        if name.startswith(contenders.name_starts):
            losses[name] = log_loss(log_odds(head(score)), cohort.outcome[held_out])
    best = simplest_as_good(list(losses.values()), cohort.weights(held_out).outcome, cohort.person[held_out])
    return Fit(common, inputs, models, list(losses)[best])


def _by_person(person: Rows) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(person)), (person, np.arange(len(person)))))


def _labelled(drawn: SequenceCohort, rows: Rows, inputs: Ints) -> Labelled:
    """Sampling weights restore the ages of the controls. Their number is left to the calibrator."""
    weight = drawn.cohort.weights(rows).learning
    rows, weight = rows[weight > 0], weight[weight > 0]
    outcome = drawn.cohort.outcome[rows]
    group = outcome.astype(np.intp)
    sizes = np.bincount(group, minlength=2)
    if sizes.min() < FEWEST_OF_EACH_OUTCOME:
        raise CohortError(
            f"Part of a training fold has {sizes[1]} cases and {sizes[0]} controls, too few to learn from. "
            "Use a larger cohort."
        )
    weight = weight * (sizes / np.bincount(group, weight))[group]
    return Labelled(drawn.histories.take(rows).keep(inputs), outcome, weight)


def _scorers(
    drawn: SequenceCohort,
    inputs: Ints,
    train: Labelled,
    tuning: Labelled,
    settings: LstmSettings | None,
    seed: int,
) -> Iterator[tuple[str, Scorer]]:
    yield AGE_AND_SEX, (base := fit_age_and_sex(train))
    yield LASSO, fit_lasso(train, tuning, seed)
    yield BOOSTING, fit_boosting(train, tuning, seed)
    if settings is None:
        return
    from dementia_training.sequence import lstm

    members = []
    for domain in drawn.rules.domains:
        codes = np.flatnonzero([drawn.codes[code].domain == domain for code in inputs])
        if len(codes):
            members.append(lstm.fit_member(codes, base, train, tuning, settings, seed))
            yield f"LSTM, {domain}s", lstm.Lstm(base, members[-1:])
    if len(members) > 1:
        yield ENSEMBLE, lstm.averaged(base, members, tuning)


class Validated(NamedTuple):
    # By model; a model that some fold had no codes for is left out. CHOSEN is each fold's own choice.
    predictions: dict[str, Predictions]
    chosen: list[str]
    final: Fit | None


def validate(drawn: SequenceCohort, recipe: Recipe, design: Design, *, fit_final: bool = False) -> Validated:
    cohort, seed = drawn.cohort, recipe.validation.seed
    splits = [(repeat, split) for repeat, own in enumerate(design.repeats) for split in own]
    tasks: list[tuple] = [
        (_test, drawn, split, recipe, seed + 1 + at) for at, (_, split) in enumerate(splits)
    ]
    tasks += [(fit_models, drawn, cohort.rows, recipe, seed)] * fit_final
    results = run_folds(tasks, f"Validating {recipe.title or recipe.id}", in_process=_uses_gpu(recipe))
    final = results.pop() if fit_final else None
    predictions = {}
    for name in results[0][1]:
        if all(name in tested for _, tested in results):
            predicted = np.empty((len(design.repeats), len(cohort.outcome)))
            for (repeat, split), (_, tested) in zip(splits, results, strict=True):
                predicted[repeat, split.test] = tested[name]
            predictions[name] = cohort.predictions(design.tested, predicted[:, design.tested])
    return Validated(predictions, [chosen for chosen, _ in results], final)


def _test(drawn: SequenceCohort, split: Split, recipe: Recipe, seed: int) -> tuple[str, dict[str, Floats]]:
    fit, histories = fit_models(drawn, split.train, recipe, seed), drawn.histories.take(split.test)
    tested = {name: fit.predict(histories, name) for name in fit.models}
    return fit.chosen, tested | {CHOSEN: tested[fit.chosen]}


def _uses_gpu(recipe: Recipe) -> bool:
    """Folds then take turns, since each process would hold its own share of the card."""
    if contenders_of(recipe).lstm is None:
        return False
    from dementia_training.sequence.lstm import training_device

    return training_device().type != "cpu"
