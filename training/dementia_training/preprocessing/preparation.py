"""From a cohort's columns to what a learner sees: shortlists, adjustment, selection and imputation."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, Rows
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.adjustment import LinearAdjustment, SiteAdjustment
from dementia_training.preprocessing.imputation import Imputation
from dementia_training.preprocessing.sample import Sample
from dementia_training.preprocessing.selection import select
from dementia_training.recipe import Recipe
from dementia_training.recipe.inputs import InputSpec


@dataclass(frozen=True)
class Preparation:
    """Takes values of `inputs`: the learner's own, then one covariate for each adjustment."""

    columns: Rows
    inputs: list[Input]
    # By input of the learner.
    caps: Floats  # [2, inputs]
    is_logged: NDArray[np.bool_]
    adjustments: list[SiteAdjustment | LinearAdjustment] = field(default_factory=list)
    imputations: list[Imputation] = field(default_factory=list)
    # What the cohort's blocks say of their shortlists.
    notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return len(self.is_logged)

    def of(self, cohort: Cohort, rows: Rows) -> Floats:
        return cohort.read(rows, self.columns)

    def prepared(self, given: Floats) -> Floats:
        """The given values as the learner sees them: capped, logged, adjusted and filled."""
        values = given[:, : self.width]
        if np.isfinite(self.caps).any():
            values = values.clip(*self.caps)
        if self.is_logged.any():
            values = np.where(self.is_logged, np.log2(1 + np.abs(values)), values)
        for at, adjustment in enumerate(self.adjustments, self.width):
            values = adjustment(values, given[:, [at]])
        for imputation in self.imputations:
            values = imputation(values)
        return values

    def build(self, graph: GraphBuilder, given: str) -> str:
        """`prepared`, in a graph."""
        values = graph.op("Slice", given, [0], [self.width], [1]) if self.adjustments else given
        if np.isfinite(self.caps).any():
            # Comparisons leave a missing value missing, which Clip need not.
            for beyond, cap in zip(("Less", "Greater"), self.caps, strict=True):
                values = graph.op("Where", graph.op(beyond, values, cap), cap, values)
        if self.is_logged.any():
            logs = graph.op("Div", graph.op("Log", graph.op("Add", graph.op("Abs", values), 1.0)), np.log(2))
            values = graph.op("Where", self.is_logged, logs, values)
        for at, adjustment in enumerate(self.adjustments, self.width):
            values = adjustment.build(graph, values, graph.op("Gather", given, [at], axis=1))
        for imputation in self.imputations:
            values = imputation.build(graph, values)
        return values

    def explained(self, graph: GraphBuilder, scorer: Explained) -> Explained:
        """A measure's contribution is that of its adjusted value, which leaves none for the covariates."""
        if self.adjustments:
            names = " and ".join(adjustment.covariate for adjustment in self.adjustments)
            method = f"{scorer.explanation.method}, of the measures as adjusted for {names}"
            scorer = scorer._replace(
                contributions=graph.op("Pad", scorer.contributions, [0, 0, 0, len(self.adjustments)]),
                explanation=structs.replace(scorer.explanation, method=method),
            )
        if scorer.death:
            scorer = scorer._replace(death=self.explained(graph, scorer.death))
        has_donors = any(len(imputation.donors) for imputation in self.imputations)
        return scorer._replace(embeds_training_rows=scorer.embeds_training_rows or has_donors)

    def sample(self, cohort: Cohort, rows: Rows, weight: Floats, seed: int) -> Sample:
        return Sample(
            kind=cohort.kind,
            inputs=self.inputs[: self.width],
            values=self.prepared(self.of(cohort, rows)),
            outcome=cohort.outcome[rows],
            weight=weight / weight.mean(),
            person=cohort.person[rows],
            seed=seed,
        )


def fit_preparation(cohort: Cohort, rows: Rows, recipe: Recipe, seed: int) -> tuple[Preparation, Sample]:
    """Learns from these rows alone, and returns them as the learner will see them."""
    weight = cohort.weights(rows).learning
    rows, weight = rows[weight > 0], weight[weight > 0]
    preparation, specs, is_usable = _candidates(cohort, rows, weight, recipe, seed)
    rows, weight = rows[is_usable], weight[is_usable]
    sample = preparation.sample(cohort, rows, weight, seed)

    for name in dict.fromkeys(name for spec in specs for name in spec.adjust_for):
        column = [rule.name for rule in cohort.inputs].index(name)
        rule, covariate = cohort.inputs[column], cohort.values[rows, column]
        chosen = np.array([name in spec.adjust_for for spec in specs])
        adjustment = (
            LinearAdjustment.fit(name, covariate, sample, chosen)
            if rule.is_numeric
            else SiteAdjustment.fit(name, covariate, len(rule.values) or 2, sample, chosen)
        )
        sample = replace(sample, values=adjustment(sample.values, covariate[:, None]))
        preparation = replace(
            preparation,
            columns=np.r_[preparation.columns, column],
            inputs=[*preparation.inputs, rule],
            adjustments=[*preparation.adjustments, adjustment],
        )

    # Selection sees means in the gaps. Neighbours are sought only among the inputs that a patient will give.
    filled = sample
    for chosen in _imputed(sample, recipe).values():
        filled = replace(filled, values=Imputation.fit(filled, chosen, by_neighbours=False)(filled.values))
    if len(kept := _selected(filled, recipe)) < preparation.width:
        specs = [specs[at] for at in kept]
        preparation, sample = _only(preparation, kept, specs), _narrowed(sample, kept)
    for name, chosen in _imputed(sample, recipe).items():
        imputation = Imputation.fit(
            sample, chosen, by_neighbours=recipe.modalities[name].impute == "neighbours"
        )
        preparation = replace(preparation, imputations=[*preparation.imputations, imputation])
        sample = replace(sample, values=imputation(sample.values))

    signs = {"increasing": 1, "decreasing": -1}
    monotone = {
        rule.name: signs[spec.monotone]
        for rule, spec in zip(sample.inputs, specs, strict=True)
        if spec.monotone
    }
    return preparation, replace(sample, monotone=monotone)


def _candidates(
    cohort: Cohort, rows: Rows, weight: Floats, recipe: Recipe, seed: int
) -> tuple[Preparation, list[InputSpec], NDArray[np.bool_]]:
    """The table's predictors and each block's shortlist, their specs, and the rows fit to learn from."""
    specs = [recipe.spec_of(rule.name, rule.modality) for rule in cohort.inputs]
    columns = [column for column, spec in enumerate(specs) if spec.role != "covariate"]
    inputs, specs = [cohort.inputs[column] for column in columns], [specs[column] for column in columns]
    is_usable, notes = np.ones(len(rows), bool), []
    for start, block in cohort.block_starts:
        shortlist = block.shortlist(cohort, rows, weight, seed)
        columns += (start + shortlist.columns).tolist()
        inputs += shortlist.inputs
        specs += [InputSpec()] * len(shortlist.inputs)
        is_usable &= shortlist.is_usable
        notes.append(shortlist.note)
    caps = np.array([spec.cap or (-np.inf, np.inf) for spec in specs]).T
    is_logged = np.array([spec.log for spec in specs])
    return Preparation(np.array(columns), inputs, caps, is_logged, notes=notes), specs, is_usable


def _imputed(sample: Sample, recipe: Recipe) -> dict[str, NDArray[np.bool_]]:
    """The inputs whose gaps are filled, by modality. Elsewhere a learner deals with gaps itself."""
    names = [name for name, modality in recipe.modalities.items() if modality.impute or modality.genotypes]
    chosen = {
        name: np.array([rule.modality == name and rule.is_numeric for rule in sample.inputs])
        for name in names
    }
    return {name: own for name, own in chosen.items() if own.any()}


def _selected(sample: Sample, recipe: Recipe) -> Rows:
    """A modality with its own `select` is chosen from alone. The recipe's applies to all the rest at once."""
    own = {name: modality.select for name, modality in recipe.modalities.items() if modality.select}
    pools = defaultdict(list)
    for at, rule in enumerate(sample.inputs):
        pools[rule.modality if rule.modality in own else ""].append(at)
    kept = []
    for name, members in pools.items():
        pool, selection = np.array(members), own.get(name, recipe.select)
        kept.append(pool[select(_narrowed(sample, pool), **structs.asdict(selection))] if selection else pool)
    return np.sort(np.concatenate(kept))


def _narrowed(sample: Sample, kept: Rows) -> Sample:
    if len(kept) == len(sample.inputs):
        return sample
    return replace(sample, inputs=[sample.inputs[at] for at in kept], values=sample.values[:, kept])


def _only(preparation: Preparation, kept: Rows, specs: list[InputSpec]) -> Preparation:
    """A covariate stays only if a kept input is adjusted for it."""
    needed = {name for spec in specs for name in spec.adjust_for}
    adjustments = {
        at: each
        for at, each in enumerate(preparation.adjustments, preparation.width)
        if each.covariate in needed
    }
    asked = [*kept, *adjustments]
    return replace(
        preparation,
        columns=preparation.columns[asked],
        inputs=[preparation.inputs[at] for at in asked],
        caps=preparation.caps[:, kept],
        is_logged=preparation.is_logged[kept],
        adjustments=[adjustment.only(kept) for adjustment in adjustments.values()],
    )
