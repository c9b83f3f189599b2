"""report.html and comparison.json for the combinations of one recipe's modalities."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.manifest import Credit
from dementia_training.cohort.cohort import Step
from dementia_training.report.comparison import COMPARISON_FILE
from dementia_training.report.methods import flow_table
from dementia_training.report.page import Bullets, Facts, Finding, Page, Section, Table, Verdict
from dementia_training.report.verdict import SIMULATED
from dementia_training.report.writing import write_files

_HEADINGS = {
    "accuracy": "Acc",
    "sensitivity": "Sens",
    "specificity": "Spec",
    "precision": "Prec",
    "f1": "F1",
    "geometric_mean": "Gm",
    "auc": "AUC",
    "matthews_correlation": "MCC",
    "balanced_accuracy": "BA",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "concordance": "Concordance",
    "mean_absolute_error": "Mean absolute error",
}
_KEY = (
    "Accuracy, sensitivity, specificity, precision, F1, geometric mean, area under the ROC curve, Matthews "
    "correlation and balanced accuracy, averaged over repeats. A person is flagged above the cohort's rate "
    "of the outcome. Acc, Prec, F1 and MCC hold only for this sample's share of cases."
)
_APART = "With tests that went into the diagnosis"


@dataclass(frozen=True, kw_only=True)
class Cell:
    """Without figures where too few people were tested."""

    contrast: str
    validation: str
    modalities: tuple[str, ...]
    in_diagnosis: bool
    # With and without the outcome; for a continuous one, in all.
    people: Sequence[int] = ()
    figures: dict[str, float] = field(default_factory=dict)
    # Of the AUC, or of Pearson's correlation.
    interval: tuple[float | None, float | None] | None = None

    @property
    def name(self) -> str:
        return " + ".join(self.modalities) or "all inputs"

    @property
    def main(self) -> str:
        return "auc" if "auc" in self.figures else "pearson"

    @property
    def interval_text(self) -> str:
        if self.interval is None or None in self.interval:
            return ""
        return "{:.3f} to {:.3f}".format(*self.interval)


class Grid(NamedTuple):
    title: str
    data: Credit
    cells: Sequence[Cell]
    flows: Mapping[str, Sequence[Step]]
    limits: Sequence[str]

    def groups(self, *, in_diagnosis: bool) -> dict[str, list[Cell]]:
        groups = defaultdict(list)
        for cell in self.cells:
            if cell.in_diagnosis == in_diagnosis and cell.figures:
                groups[f"{cell.contrast}: {cell.validation}"].append(cell)
        return groups

    def tables(self, *, in_diagnosis: bool) -> Iterator[Table]:
        for title, cells in self.groups(in_diagnosis=in_diagnosis).items():
            first = cells[0]
            columns = ["Modalities", *(_HEADINGS[key] for key in first.figures)]
            columns.append(f"95% interval of {_HEADINGS[first.main]}")
            rows = [
                [
                    cell.name,
                    *(f"{cell.figures[key]:.3f}" if key in cell.figures else "" for key in first.figures),
                    cell.interval_text,
                ]
                for cell in cells
            ]
            people = " against ".join(f"{count:,}" for count in first.people)
            yield Table(f"{_APART}. {title}" if in_diagnosis else title, columns, rows, f"{people} people.")

    @property
    def verdict(self) -> Verdict:
        findings = [SIMULATED] if self.data.simulated else []
        for title, cells in self.groups(in_diagnosis=False).items():
            best = max(cells, key=lambda cell: cell.figures.get(cell.main, -1))
            figure = f"{_HEADINGS[best.main]} {best.figures.get(best.main, 0):.3f} ({best.interval_text})"
            findings.append(Finding("open", title, f"Highest: {best.name}, {figure}."))
        if self.groups(in_diagnosis=True):
            findings.append(Finding("caution", _APART, "These flatter the result, so they are shown apart."))
        if small := dict.fromkeys(
            f"{cell.contrast}: {cell.validation}" for cell in self.cells if not cell.figures
        ):
            text = f"Fewer than {SMALLEST_GROUP} people in a group: {'; '.join(small)}."
            findings.append(Finding("caution", "Not shown", text))
        return Verdict(
            "open", "The highest of many figures is optimistic: confirm it on another cohort.", findings
        )


def write_grid(grid: Grid, folder: Path) -> None:
    """Write the report and its figures into `folder`."""
    flows = [flow_table(flow)._replace(title=contrast) for contrast, flow in grid.flows.items()]
    key = [_KEY] if any("auc" in cell.figures for cell in grid.cells) else []
    page = Page(
        kind="Comparison report",
        title=grid.title,
        subtitle="Within a table, every combination was tested on the same people and folds.",
        verdict=grid.verdict,
        sections=[
            Section("Modalities", [*key, *grid.tables(in_diagnosis=False)]),
            Section(_APART, list(grid.tables(in_diagnosis=True))),
            Section("People", [Facts({"Data": grid.data.source, "Terms": grid.data.terms}), *flows]),
            Section("Limits", [Bullets(grid.limits)] if grid.limits else []),
        ],
    )
    write_files(folder, page, COMPARISON_FILE, {"verdict": page.verdict.as_json(), "grid": grid.cells})
