"""report.html and comparison.json for several models on one cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dementia_risk.model.manifest import Credit, Estimate, Outcome
from dementia_training.cohort.cohort import Step
from dementia_training.evaluation.bootstrap import DRAWS
from dementia_training.evaluation.comparison import DECIDING_FIGURES, TIED_BELOW_ODDS, Standing
from dementia_training.report.charts import Axis, Chart, Mark, dots
from dementia_training.report.methods import flow_table
from dementia_training.report.page import Block, Charts, Facts, Finding, Page, Section, Table, Verdict
from dementia_training.report.verdict import CHANCE, SIMULATED, looks_leaked
from dementia_training.report.wording import term, with_interval
from dementia_training.report.writing import write_files

COMPARISON_FILE = "comparison.json"
# These judge the predicted value itself, which means nothing over another horizon.
VALUE_FIGURES = {
    "risk": ("brier", "calibration_slope", "observed_expected"),
    "continuous": ("concordance", "mean_absolute_error"),
}


@dataclass(frozen=True, kw_only=True)
class Comparison:
    outcome: Outcome
    data: Credit
    design: str
    flow: Sequence[Step]
    people: int
    censoring_method: str | None = None
    standings: Sequence[Standing]
    baseline: str | None
    # The models that were applied as they are, and those of them that predict over another horizon.
    finished: Sequence[str]
    other_horizon: Sequence[str]
    cautions: Sequence[str]

    @property
    def deciding(self) -> tuple[str, str]:
        return DECIDING_FIGURES[self.outcome.kind]

    def figures_of(self, standing: Standing) -> dict[str, Estimate]:
        values = () if standing.name in self.other_horizon else VALUE_FIGURES[self.outcome.kind]
        return {
            name: standing.figures[name] for name in (*self.deciding, *values) if name in standing.figures
        }

    @property
    def ranking(self) -> Table:
        on_calibration = self.outcome.kind == "risk" and not self.other_horizon
        shown = [self.deciding[0], *(["observed_expected"] if on_calibration else [])]
        rows = [
            [
                each.name,
                *(with_interval(name, each.figures.get(name)) for name in shown),
                f"{each.rank.value:.1f} ({each.rank.low:.1f} to {each.rank.high:.1f})",
                _against_leader(each),
                f"{'Yes' if each.better_than_chance else 'No'} (p = {each.adjusted_p_value:.2g})",
            ]
            for each in self.standings
        ]
        first, second = (term(name).name for name in self.deciding)
        third = ", and on the Brier score for calibration," if on_calibration else ""
        note = (
            f"Models are ranked on {first} and on {second}{third} in each of {DRAWS:,} resamples of people, "
            "and the ranks averaged. A model is tied with the leader where the posterior odds that the "
            f"leader outranks it are below {TIED_BELOW_ODDS}. It beats chance only if permutation tests say "
            f"so for both {first} and {second} (an intersection-union test); p is after Holm's correction "
            "for several models."
        )
        figures = [term(name).name for name in shown]
        columns = ["Model", *figures, "Median rank", "Against the leader", "Beats chance"]
        return Table("Best first", columns, rows, note)

    @property
    def verdict(self) -> Verdict:
        leader = self.standings[0]
        tied = [each.name for each in self.standings[1:] if each.tied_with_leader]
        findings = list(_findings(self))
        if not any(each.better_than_chance for each in self.standings):
            return Verdict("failed", "No model is shown to be better than chance, so none is best.", findings)
        if not leader.better_than_chance:
            return Verdict(
                "caution", f"{leader.name} ranks first, but is not shown to beat chance.", findings
            )
        if tied:
            return Verdict("open", f"{leader.name} ranks first, tied with {', '.join(tied)}.", findings)
        return Verdict("met", f"{leader.name} ranks first, with no other model tied.", findings)


def write_comparison(comparison: Comparison, folder: Path) -> None:
    """Write the report and its figures into `folder`."""
    page = Page(
        kind="Comparison report",
        title=comparison.outcome.description,
        subtitle=f"{len(comparison.standings)} models on the same {comparison.people:,} people. "
        "Ranges are 95% intervals.",
        verdict=comparison.verdict,
        sections=[
            Section("Ranking", [comparison.ranking]),
            Section("Performance", list(_performance(comparison))),
            Section("People and methods", list(_methods(comparison))),
        ],
    )
    figures = {
        "outcome": comparison.outcome,
        "design": comparison.design,
        "people": comparison.people,
        "baseline": comparison.baseline,
        "verdict": page.verdict.as_json(),
        "models": [vars(each) | {"figures": comparison.figures_of(each)} for each in comparison.standings],
    }
    write_files(folder, page, COMPARISON_FILE, figures)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    standings, main = comparison.standings, comparison.deciding[0]
    if comparison.data.simulated:
        yield SIMULATED
    if weak := [each.name for each in standings if not each.better_than_chance]:
        yield Finding("caution", "Against chance", f"Not shown to be better: {', '.join(weak)}.")
    else:
        yield Finding("met", "Against chance", "Every model is better.")
    if comparison.baseline is None:
        yield Finding("open", "Baseline", "None. Name a clinical one with --baseline.")
    elif better := [each.name for each in standings if each.gain and (each.gain.low or 0) > 0]:
        yield Finding("met", "Baseline", f"Better than {comparison.baseline}: {', '.join(better)}.")
    else:
        yield Finding("caution", "Baseline", f"No model is shown to be better than {comparison.baseline}.")
    if leaky := [each.name for each in standings if looks_leaked(each.figures.get(main))]:
        yield Finding(
            "caution", "Likely leak", f"So good that an input may reveal the outcome: {', '.join(leaky)}."
        )
    if names := ", ".join(comparison.finished):
        text = f"Applied without refitting: {names}. One that was developed on these people is flattered."
        yield Finding("open", "Finished models", text)
    if names := ", ".join(comparison.other_horizon):
        text = f"Judged only on how they rank people: {names}. So no model's rank includes calibration."
        yield Finding("caution", "Another horizon", text)
    for caution in comparison.cautions:
        yield Finding("caution", "Note", caution)


def _performance(comparison: Comparison) -> Iterator[Block]:
    main, standings = comparison.deciding[0], comparison.standings
    name = term(main).name
    seen = {each.name: each.figures[main] for each in standings if main in each.figures}
    charts = [_forest("Forest plot", name, seen, CHANCE[main], "Chance")] if seen else []
    if gains := {each.name: each.gain for each in standings if each.gain}:
        charts.append(_forest(f"Gain over {comparison.baseline}", f"Gain in {name}", gains, 0, "No gain"))
    yield Charts(charts)

    shown = [comparison.deciding[1], *VALUE_FIGURES[comparison.outcome.kind]]
    rows = []
    for each in standings:
        figures = comparison.figures_of(each)
        gain = [with_interval(main, each.gain) if each.gain else ""] if gains else []
        rows.append(
            [each.name, *gain, *(with_interval(key, figures[key]) if key in figures else "" for key in shown)]
        )
    columns = ["Model", f"Gain in {name}"] if gains else ["Model"]
    columns += [term(key).name for key in shown]
    note = (
        "Gains are paired in each resample, and their intervals are not corrected for the number of models."
    )
    if comparison.outcome.kind == "risk":
        note += " For balanced accuracy, each model flags the people above its own mean risk."
    yield Table("Other figures", columns, rows, note)


def _methods(comparison: Comparison) -> Iterator[Block]:
    yield Facts(
        {
            "Data": comparison.data.source,
            "Terms": comparison.data.terms,
            "Validation": f"Recipes were trained and tested on the same folds: {comparison.design}.",
            "People": f"{comparison.people:,}, each eligible for every model",
            "Drop-out": comparison.censoring_method,
            "Method": "After the Alzheimer's disease DREAM challenge (Allen et al., Alzheimers Dement 2016).",
        }
    )
    yield flow_table(comparison.flow)


def _forest(title: str, label: str, figures: Mapping[str, Estimate], null: float, null_label: str) -> Chart:
    points = np.array([[each.value, each.low, each.high] for each in figures.values()])
    places, y = np.arange(len(points)), Axis.of_names(list(figures))
    marks = [
        Mark("guide", null, [y.low, y.high], null_label),
        Mark("whisker", points[:, 1:], places[:, None], "95% interval"),
        dots(points[:, 0], places),
    ]
    x = Axis.spanning(label, min(null, points.min()), max(null, points.max()))
    return Chart(title, x, y, marks, width=864, plot_height=28 * len(points))


def _against_leader(standing: Standing) -> str:
    odds = standing.posterior_odds
    if odds is None:
        return "Leader"
    shown = "over 100" if odds > 100 else f"{odds:.1f}"
    return f"{'Tied' if standing.tied_with_leader else 'Behind'} (odds {shown})"
