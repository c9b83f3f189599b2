"""The steps that every run of training shares, on a table or on OMOP."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.errors import DataError
from dementia_risk.records.cohort.extraction import costliest_step
from dementia_training.cohort import Cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import CohortError, ExportRefusedError
from dementia_training.export.folder import report_folder, staged, write_model
from dementia_training.export.provenance import Step, write_provenance
from dementia_training.fitting.cross_validation import Validated
from dementia_training.recipe import Recipe
from dementia_training.report import Candidate, Run, write_report
from dementia_training.report.verdict import Verdict
from dementia_training.runs.gates import Gate

# From what must be said of the gates that were allowed, to the finished run and its graph.
Export = Callable[[list[str]], tuple[Run, bytes]]


class Trained(NamedTuple):
    """`run.manifest` is None after a study, and after a refused export, which `run.refusals` explains."""

    run: Run
    folder: Path
    verdict: Verdict


def table_path(data: str | Path | Charts) -> Path | Charts:
    """`data` as a path, unless it is charts that give a table. Raises `DataError` if nothing is there."""
    if isinstance(data, Charts):
        return data
    if not Path(data).exists():
        # A URL may hold a password, and so is not repeated.
        named = "The URL" if "://" in str(data) else data
        raise DataError(f"{named} does not exist as a file. Give a table; a database needs an index date.")
    return Path(data)


def check_size(cohort: Cohort, purpose: str = "training") -> None:
    """Raise `CohortError` where too few people have each outcome to train on."""
    known = cohort.weights(cohort.rows).learning > 0
    groups = {"with a known outcome": known}
    if cohort.kind == "risk":
        groups = {"with the outcome": cohort.outcome == 1, "without it": known & (cohort.outcome == 0)}
    for what, rows in groups.items():
        if (people := cohort.count_people(rows)) < SMALLEST_GROUP:
            raise CohortError(
                f"Too few events or people: {people} {what}, and {purpose} needs {SMALLEST_GROUP}."
                + (f" {costliest_step(list(cohort.flow))}" if len(cohort.flow) > 1 else "")
            )


def pass_gates(gates: list[Gate], recipe: Recipe) -> list[str]:
    """What must be said of the gates that the recipe allows; raises for any that it does not."""
    if refusals := [gate.refusal for gate in gates if not gate.reason(recipe.allow)]:
        raise ExportRefusedError(*refusals)
    return [f"{gate.finding} The recipe allows it: {gate.reason(recipe.allow)}" for gate in gates]


def conclude(run: Run, recipe: Recipe, gates: list[Gate], export: Export | None) -> tuple[Run, bytes | None]:
    """A study has no `export`, and its failed gates are only cautions."""
    if export is None:
        return replace(run, cautions=[*run.cautions, *(gate.finding for gate in gates)]), None
    try:
        return export(pass_gates(gates, recipe))
    except ExportRefusedError as refusal:
        return replace(run, refusals=refusal.args), None


def write_run(run: Run, graph: bytes | None, output: Path, steps: Sequence[Step] = ()) -> Trained:
    """The report, and the model if there is a graph, with the `steps` that made it."""
    folder = output if graph else report_folder(output)
    with staged(folder) as scratch:
        if run.manifest and graph:
            write_model(scratch, run.manifest, graph)
            write_provenance(scratch, run.manifest, steps)
        verdict = write_report(run, scratch)
    return Trained(run, folder, verdict)


def sampling_cautions(recipe: Recipe) -> list[str]:
    """What every result must say of a model whose prevalence was stated and not observed."""
    if recipe.prevalence is None:
        return []
    return [
        f"Built on cases and controls; it holds only where {100 * recipe.prevalence:g}% have the outcome."
    ]


def candidates_tried(methods: Iterable[str], validated: Validated) -> list[Candidate]:
    """For the report: how many folds chose each method, and which one the final model uses."""
    final = validated.final.method
    return [Candidate(method, validated.chosen.count(method), method == final) for method in methods]
