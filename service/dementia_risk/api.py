"""The model that `dementia_risk.load` gives: one that can score patients by itself."""

from collections.abc import Iterable, Mapping
from typing import Any

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.model.model import Model
from dementia_risk.model.result import Result


class LoadedModel:
    """It has every attribute of the `Model` inside it, such as `manifest`, and so can stand in for one."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def score(self, inputs: Mapping[str, Any]) -> Result:
        """One patient's result. A record that cannot be scored gets a status and `errors`, and no number."""
        return self.score_many([inputs])[0]

    def score_many(self, records: Iterable[Mapping[str, Any]]) -> list[Result]:
        """One result for each record, in order, from one run of the graph."""
        return results_of(Answers(self.model, self.model.checks.check_records(list(records))))

    def score_table(
        self, frame: Any, *, columns: Mapping[str, Any] | None = None, as_of: str | None = None
    ) -> Any:
        """Scores a polars or pandas frame. The answer is of the same kind, with one row for each row.

        `columns` is as `{"age": "AGE", "ignore": ["ADAS13"]}`. A date of birth gives the age at `as_of`.
        """
        # polars costs start-up time and memory that a program of single records never needs.
        from dementia_risk.batch.frames import score_frame

        return score_frame(self.model, frame, columns, as_of)
