"""Fits every model on one set of training rows, calibrates each, and chooses the simplest that is as good."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dementia_risk.model.sequence.visits import Ints
from dementia_training.cohort import Rows
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation.ranking import log_odds
from dementia_training.fitting.candidates import simplest_as_good
from dementia_training.fitting.cross_validation import Fitter
from dementia_training.fitting.pipeline import FEWEST_OF_EACH_OUTCOME, Pipeline, fit_head
from dementia_training.fitting.splits import thinned
from dementia_training.learners.interface import Scorer
from dementia_training.learners.regression import log_loss
from dementia_training.learners.settings import read_settings
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import LstmSettings
from dementia_training.sequence.cohort import SequenceCohort
from dementia_training.sequence.counts import fit_age_and_sex, fit_boosting, fit_lasso
from dementia_training.sequence.histories import Histories, Labelled

AGE_AND_SEX, LASSO, BOOSTING, ENSEMBLE = (
    "Age and sex",
    "Lasso on counts",
    "Boosting on counts",
    "LSTM ensemble",
)
# These people stop each model's training, choose among the models and fit the calibrator. The models are not
# fitted again with them, since a network trained anew would no longer suit its calibrator.
TUNING_SHARE = 0.25
_LEARNERS = {"lasso": LASSO, "boosting": BOOSTING, "lstm": "LSTM"}


class Contenders(NamedTuple):
    """The count models are fitted in any case, and so is age and sex, which can win only by default."""

    # A model may be chosen if its name starts with one of these.
    name_starts: tuple[str, ...]
    lstm: LstmSettings | None


def contenders_of(recipe: Recipe) -> Contenders:
    """What the recipe's `learners` asks for. Raises `RecipeError` for any that cannot be fitted here."""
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
    may_win = [_LEARNERS[name] for name in listed]
    if not recipe.learners:
        may_win.append(AGE_AND_SEX)
    lstm = read_settings(listed["lstm"] or {}, LstmSettings) if "lstm" in listed else None
    return Contenders(tuple(may_win), lstm)


@dataclass(frozen=True)
class KeptCodes:
    """Prepares histories for a scorer, by dropping the codes that are no inputs."""

    # The cohort's codes that enough of the training people had, and those of them that are inputs.
    common: Ints
    inputs: Ints

    def of(self, cohort: SequenceCohort, rows: Rows) -> Histories:
        """These rows' visits, with every code."""
        return cohort.histories.take(rows)

    def prepared(self, given: Histories) -> Histories:
        """The same visits, with the inputs alone."""
        return given.keep(self.inputs)


def sequence_fitter(cohort: SequenceCohort, recipe: Recipe) -> Fitter:
    """Plugs `fit_models` into the validation loop."""
    fit = partial(fit_models, cohort, recipe=recipe)
    if contenders_of(recipe).lstm is None:
        return Fitter(fit)
    from dementia_training.sequence.lstm import training_device

    # On a GPU the folds take turns, since each process would hold its own share of the card.
    return Fitter(fit, in_process=training_device().type != "cpu")


def fit_models(cohort: SequenceCohort, rows: Rows, recipe: Recipe, seed: int) -> Pipeline[KeptCodes]:
    """The simplest model that is as good as the best, with all of them as its `contenders`."""
    assert recipe.omop
    contenders = contenders_of(recipe)
    has_code = _by_person(cohort.person[rows]) @ cohort.histories.take(rows).counts() > 0
    common = np.flatnonzero(has_code.sum(axis=0) >= recipe.omop.fewest_people_per_code)
    inputs = common[cohort.is_allowed[common]]
    if not len(inputs):
        raise CohortError(
            f"No code was recorded for {recipe.omop.fewest_people_per_code} people of a training fold. "
            "Use a larger cohort, or change `fewest_people_per_code` or `drug_classes`."
        )
    held_out = thinned(cohort, rows, TUNING_SHARE, seed)
    train, tuning = (_labelled(cohort, part, inputs) for part in (np.setdiff1d(rows, held_out), held_out))
    codes = KeptCodes(common, inputs)
    histories = codes.prepared(codes.of(cohort, held_out))
    models, losses = {}, {}
    for name, scorer in _scorers(cohort, inputs, train, tuning, contenders.lstm, seed):
        score = scorer.score(histories)
        head = fit_head(cohort, held_out, score, recipe)
        models[name] = Pipeline(codes, name, scorer, head)
        if name.startswith(contenders.name_starts):
            losses[name] = log_loss(log_odds(head(score)), cohort.outcome[held_out])
    best = simplest_as_good(list(losses.values()), cohort.weights(held_out).outcome, cohort.person[held_out])
    return replace(models[list(losses)[best]], contenders=models)


def _by_person(person: Rows) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(person)), (person, np.arange(len(person)))))


def _labelled(cohort: SequenceCohort, rows: Rows, inputs: Ints) -> Labelled:
    """Sampling weights restore the ages of the controls. Their number is left to the calibrator."""
    weight = cohort.weights(rows).learning
    rows, weight = rows[weight > 0], weight[weight > 0]
    outcome = cohort.outcome[rows]
    group = outcome.astype(np.intp)
    sizes = np.bincount(group, minlength=2)
    if sizes.min() < FEWEST_OF_EACH_OUTCOME:
        raise CohortError(
            f"Part of a training fold has {sizes[1]} cases and {sizes[0]} controls, too few to learn from. "
            "Use a larger cohort."
        )
    weight = weight * (sizes / np.bincount(group, weight))[group]
    return Labelled(cohort.histories.take(rows).keep(inputs), outcome, weight)


def _scorers(
    cohort: SequenceCohort,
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
    for domain in cohort.rules.domains:
        codes = np.flatnonzero([cohort.codes[code].domain == domain for code in inputs])
        if len(codes):
            members.append(lstm.fit_member(codes, base, train, tuning, settings, seed))
            yield f"LSTM, {domain}s", lstm.Lstm(base, members[-1:])
    if len(members) > 1:
        yield ENSEMBLE, lstm.averaged(base, members, tuning)
