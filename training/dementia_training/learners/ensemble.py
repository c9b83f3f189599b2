"""`ensemble`: the average of other learners."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Explanation
from dementia_training.errors import RecipeError
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.preprocessing.sample import Sample


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[Scorer]
    shares: Floats

    def score(self, values: Floats) -> Floats:
        return self.shares @ np.array([member.score(values) for member in self.members])

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        """Shapley values are linear in the score, so the members' own are averaged like their scores."""
        parts = [member.build(graph, values, background) for member in self.members]

        def average(tensors: list[str]) -> str:
            return graph.op(
                "Sum", *(graph.op("Mul", *pair) for pair in zip(tensors, self.shares, strict=True))
            )

        errors = [part.explanation.relative_error for part in parts]
        return Explained(
            average([part.score for part in parts]),
            average([part.contributions for part in parts]),
            float(self.shares @ [part.baseline_score for part in parts]),
            Explanation(
                "; ".join(dict.fromkeys(part.explanation.method for part in parts)),
                max((error for error in errors if error is not None), default=None),
            ),
            any(part.embeds_training_rows for part in parts),
        )


def combine(members: Sequence[Learner]) -> Learner:
    """One learner that averages `members`. Its settings hold each member's, under the member's name."""
    if len({member.name for member in members}) < max(2, len(members)):
        raise RecipeError("learners: an ensemble needs two or more members, each listed once.")
    # The members' own candidates are tried in step: trying every combination would take too long.
    steps = max(len(member.search_space) for member in members)
    return Learner(
        name="ensemble",
        kind=members[0].kind,
        fit=functools.partial(_fit, members),
        complexity=100 + sum(member.complexity for member in members),
        search_space=[
            {member.name: member.search_space[step * len(member.search_space) // steps] for member in members}
            for step in range(steps)
        ],
        most_rows=min((member.most_rows for member in members if member.most_rows), default=None),
        keeps_monotone=all(member.keeps_monotone for member in members),
    )


def _fit(members: Sequence[Learner], sample: Sample, settings: Settings) -> Scorer:
    if unknown := set(settings) - {member.name for member in members}:
        raise RecipeError(f"learners: {min(unknown)} is no member of the ensemble. Give settings by member.")
    fitted = [member.fit(sample, settings.get(member.name, {})) for member in members]
    shares = np.ones(len(fitted))
    if sample.kind == "risk":
        # An overconfident member, such as naive Bayes, must not outvote the rest: none spreads its scores
        # more widely than the middle one.
        scores = [member.score(sample.values) for member in fitted]
        spread = np.sqrt(np.cov(scores, aweights=sample.weight, ddof=0).diagonal())
        if varied := sorted(spread[spread > 1e-9]):
            middle = varied[(len(varied) - 1) // 2]
            shares = middle / spread.clip(middle)
    return Ensemble(fitted, shares / len(fitted))
