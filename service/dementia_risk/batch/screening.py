"""Runs a population through models, batch by batch, into one output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import msgspec
import polars as pl

from dementia_risk.assessment.answers import Answers, answer_together
from dementia_risk.assessment.assessment import Assessments
from dementia_risk.assessment.results import results_of
from dementia_risk.batch.model_counts import ModelCounts
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.outputs.assessed_table import assessed_table
from dementia_risk.outputs.risk_assessment import as_resource, summary_resource
from dementia_risk.outputs.scored_table import interleave, scored_table
from dementia_risk.outputs.table_files import WRITERS, gzipped
from dementia_risk.outputs.whole_file import whole_file

RISK_ASSESSMENTS = "ndjson"
# A full result takes some kilobytes, so few are held at once.
RESULTS_PER_BATCH = 1_000


class Batch(Protocol):
    """Some patients of a table or of charts."""

    @property
    def ids(self) -> Any: ...

    @property
    def references(self) -> Sequence[str | None]: ...

    def checked(self, checks: InputChecks) -> Checked: ...


def output_format(output: Path) -> tuple[str, bool]:
    """The format that a file's name asks for, and whether it is gzipped."""
    name = output.name.lower()
    ending = name.removesuffix(".gz").rpartition(".")[2]
    if ending not in (*WRITERS, RISK_ASSESSMENTS):
        raise DataError(
            f"The name {output.name} does not say which format to write. End it in "
            f".{', .'.join(WRITERS)}, or .{RISK_ASSESSMENTS} for FHIR RiskAssessments."
        )
    if name.endswith((".parquet.gz", ".xlsx.gz")):
        raise DataError(f"A .{ending} file is compressed already. Drop .gz from {output.name}.")
    return ending, name.endswith(".gz")


def answers_for(models: Sequence[Model], batch: Batch) -> list[Answers]:
    """Each model's answers for the patients of a batch."""
    return answer_together(models, [batch.checked(model.checks) for model in models])


def scored_rows(models: Sequence[Model], batch: Batch, answers: Sequence[Answers]) -> pl.DataFrame:
    """A batch's rows of a scored file."""
    return interleave(models, pl.Series("id", batch.ids), list(map(scored_table, answers)))


def score_into(output: Path, batches: Iterable[Batch], counts: Sequence[ModelCounts]) -> None:
    """Writes a row for each patient and each counted model, and fills the counts."""
    models = [each.model for each in counts]

    def answered() -> Iterator[tuple[Batch, list[Answers]]]:
        for batch in batches:
            by_model = answers_for(models, batch)
            for own_counts, answers in zip(counts, by_model, strict=True):
                own_counts.add(answers)
            yield batch, by_model

    with opened_output(output) as (ending, stream):
        if ending != RISK_ASSESSMENTS:
            WRITERS[ending]((scored_rows(models, *each) for each in answered()), stream)
            return
        for batch, by_model in answered():
            by_patient = zip(*(_resources(answers, batch) for answers in by_model), strict=True)
            # Each is encoded as soon as it is made, since thousands of them would keep the collector busy.
            stream.write(b"".join(map(_line, chain.from_iterable(by_patient))))


def assess_into(output: Path, batches: Iterable[Batch], models: Sequence[Model]) -> Counter[tuple[str, str]]:
    """Writes a row for each patient. Gives the count of each state, by its band or reason if it has one."""
    counts: Counter[tuple[str, str]] = Counter()

    def count(summary: Any) -> None:
        counts[summary["state"], summary["reason"] or summary["band"] or ""] += 1

    def rows(batch: Batch, *, with_codes: bool) -> pl.DataFrame:
        summaries = list(Assessments(models, batch.checked).summaries())
        for summary, _ in summaries:
            count(summary)
        return assessed_table(pl.Series("id", batch.ids), summaries, with_codes=with_codes)

    with opened_output(output) as (ending, stream):
        if ending != RISK_ASSESSMENTS:
            WRITERS[ending]((rows(batch, with_codes=ending == "jsonl") for batch in batches), stream)
            return counts
        for batch in batches:
            for assessment in Assessments(models, batch.checked).in_full(batch.references):
                count(assessment.summary)
                stream.write(_line(summary_resource(models, assessment)))
    return counts


def _resources(answers: Answers, batch: Batch) -> Iterator[dict]:
    results = zip(results_of(answers), batch.references, strict=True)
    return (as_resource(answers.model, result, patient) for result, patient in results)


def _line(resource: dict) -> bytes:
    return msgspec.json.encode(resource) + b"\n"


@contextmanager
def opened_output(output: Path) -> Iterator[tuple[str, BinaryIO]]:
    """The format that a file's name asks for, and a stream that becomes the file once it is whole."""
    ending, is_gzipped = output_format(output)
    with whole_file(output) as file:
        if is_gzipped:
            with gzipped(file) as stream:
                yield ending, stream
        else:
            yield ending, file
