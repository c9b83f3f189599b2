"""The sections on what was studied, in whom and how."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dementia_risk.clinical.inputs import Input
from dementia_training.cohort.cohort import Step
from dementia_training.report.characteristics import characteristics_table
from dementia_training.report.charts import Axis, Chart, Mark, dots
from dementia_training.report.coefficients import coefficient_tables
from dementia_training.report.evidence import Evidence
from dementia_training.report.follow_up import follow_up_table, status_table
from dementia_training.report.page import Block, Bullets, Charts, Facts, Table
from dementia_training.report.run import Run
from dementia_training.report.wording import number, percent, term, with_interval

INPUTS_LISTED = 60


def model_and_people(evidence: Evidence) -> Iterator[Block]:
    """The section on the outcome, the cohort and the inputs."""
    run, manifest = evidence.run, evidence.run.manifest
    yield Facts(
        {
            "Outcome": run.outcome.description + (f" ({run.outcome.unit})" if run.outcome.unit else ""),
            "Population": run.population,
            "Model": manifest.method if manifest else None,
            "Data": run.data.source,
            "Terms": run.data.terms,
            "Validation": run.design,
            "Drop-out": run.predictions.censoring_method if run.predictions else None,
            "People": _people(evidence),
            "Outcome rate": _rate(evidence.run),
            "Graph SHA-256": manifest.graph_sha256 if manifest else None,
        }
    )
    if run.flow:
        yield flow_table(run.flow)
    inputs = manifest.inputs if manifest else run.behaviour.inputs if run.behaviour else ()
    if inputs:
        note = f"The first {INPUTS_LISTED} of {len(inputs):,} inputs." if len(inputs) > INPUTS_LISTED else ""
        rows = [[rule.name, rule.label, _accepted(rule), _use(rule)] for rule in inputs[:INPUTS_LISTED]]
        yield Table("Inputs", ["Name", "Meaning", "Scored for", "Use"], rows, note)


def cohort(evidence: Evidence) -> Iterator[Block]:
    """The section on who was in the cohort, and what became of them."""
    run, found = evidence.run, evidence.characteristics
    if not (run.cohort and found):
        return
    if evidence.people and evidence.people < found.people[0]:
        yield (
            f"This section describes all {found.people[0]:,} people in the cohort. The figures of "
            f"performance are for the {evidence.people:,} who were held out."
        )
    if evidence.follow_up:
        yield follow_up_table(evidence.follow_up)
    if evidence.status_codes:
        yield status_table(evidence.status_codes)
    yield characteristics_table(found, run.cohort)


def coefficients(evidence: Evidence) -> Iterator[Block]:
    """The section with the coefficients of a model that this run fitted."""
    fitting = evidence.run.development
    if fitting and fitting.coefficients:
        yield from coefficient_tables(fitting.coefficients)
    elif fitting:
        yield "This model has no short list of coefficients. Each result gives its own contributions."


def flow_table(flow: Sequence[Step]) -> Table:
    """The rows left out, and left, at each step. A cohort from charts counts people."""
    rows = []
    for before, step in pairwise([flow[0], *flow]):
        lost = before.rows_left - step.rows_left
        rows.append([step.reason, f"{lost:,}" if lost else "", f"{step.rows_left:,}"])
    unit = flow_unit(flow).capitalize()
    return Table("From the data to the cohort", ["Step", f"{unit} left out", f"{unit} left"], rows)


def flow_unit(flow: Sequence[Step]) -> str:
    """What the steps count, as the first one names it: "rows" or "people"."""
    return "rows" if flow[0].reason.startswith("Rows") else "people"


def development(evidence: Evidence) -> Iterator[Block]:
    """The section on how the model was fitted and chosen."""
    fitting = evidence.run.development
    if not fitting:
        return
    if fitting.steps:
        yield Bullets(fitting.steps)
    if fitting.candidates:
        folds = sum(candidate.folds_chosen for candidate in fitting.candidates)
        rows = [
            [each.description, f"{each.folds_chosen} of {folds}", "Yes" if each.final else ""]
            for each in fitting.candidates
        ]
        yield Table("Candidates", ["Learner and settings", "Chosen in outer folds", "Final model"], rows)
    if fitting.learning_curve:
        people, values = zip(*fitting.learning_curve, strict=True)
        x = Axis.spanning("People trained on", 0, max(people))
        y = Axis.spanning(
            f"Held-out {term(evidence.main_figure).name}", min(values) - 0.02, min(1, max(values) + 0.02)
        )
        caption = (
            f"From {number(evidence.main_figure, values[0])} to {number(evidence.main_figure, values[-1])}. "
            "A line that is still rising at the right says that more people would help."
        )
        marks = [Mark("model", people, values), dots(people, values)]
        yield Charts([Chart("Learning curve", x, y, marks, caption, plot_height=180)])


def limits(evidence: Evidence) -> Iterator[Block]:
    """The section that repeats the manifest's limits."""
    if (manifest := evidence.run.manifest) and manifest.limits:
        yield Bullets(manifest.limits)


def _people(evidence: Evidence) -> str | None:
    if not evidence.people:
        return None
    text, evaluation = f"{evidence.people:,}", evidence.run.evaluation
    if evaluation and evaluation.rows > evaluation.people:
        text += f" in {evaluation.rows:,} rows"
    return text + (f", of whom {evidence.events:,} had the outcome" if evidence.events else "")


def _rate(run: Run) -> str | None:
    if not (run.predictions and run.evaluation and (rate := run.evaluation.observed_rate)):
        return None
    stated = run.predictions.case_control
    return f"{percent(rate.value)}, as stated in the recipe" if stated else with_interval("observed", rate)


def _accepted(rule: Input) -> str:
    if bounds := rule.supported or rule.valid:
        return rule.describe_range(bounds)
    return "any number" if rule.is_numeric else ", ".join(rule.values or ("yes", "no"))


def _use(rule: Input) -> str:
    use = "Predictor" if rule.role == "predictor" else "Eligibility and advice"
    if rule.optional:
        use += ", optional"
    if rule.default is not None:
        use += f", by default {rule.default}"
    return use
