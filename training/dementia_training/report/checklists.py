"""TRIPOD+AI (Collins et al. 2024) and PROBAST (Wolff et al. 2019), with topics in our own words.

An item is met only by what the run itself did. All that needs knowledge of the study stays open.
"""

from collections.abc import Iterator, Mapping

from dementia_training.report.evidence import Evidence
from dementia_training.report.methods import flow_unit
from dementia_training.report.page import Block, Finding, Findings, State
from dementia_training.report.verdict import enough_people

Answers = dict[str, tuple[State, str]]

TRIPOD = {
    "1": "Title",
    "2": "Abstract",
    "3": "Context, intended use and inequalities",
    "4": "Objectives",
    "5": "Data sources and dates",
    "6": "Setting, eligibility and treatments",
    "7": "Data preparation",
    "8": "Outcome and its assessment",
    "9": "Predictors and their assessment",
    "10": "Sample size",
    "11": "Missing data",
    "12": "Analytical methods",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Model output and thresholds",
    "16": "Development against evaluation data",
    "17": "Ethical approval",
    "18": "Funding, interests, protocol and sharing",
    "19": "Patient and public involvement",
    "20": "Flow and characteristics of participants",
    "21": "Numbers in each analysis",
    "22": "Full model specification",
    "23": "Performance, overall and by group",
    "24": "Model updating",
    "25": "Interpretation",
    "26": "Limitations",
    "27": "Use in current care",
}
PROBAST = {
    "1.1": "Suitable data source",
    "1.2": "Suitable inclusions and exclusions",
    "2.1": "Predictors measured alike in everyone",
    "2.2": "Predictors measured blind to the outcome",
    "2.3": "Predictors known at the time of use",
    "3.1": "Outcome determined suitably",
    "3.2": "Standard or pre-specified outcome",
    "3.3": "Predictors kept out of the outcome",
    "3.4": "Outcome determined alike in everyone",
    "3.5": "Outcome determined blind to predictors",
    "3.6": "Suitable time to the outcome",
    "4.1": "Enough people with the outcome",
    "4.2": "Suitable handling of predictors",
    "4.3": "Everyone enrolled was analysed",
    "4.4": "Suitable handling of missing data",
    "4.5": "No selection by univariable analysis",
    "4.6": "Censoring, competing risks and sampling",
    "4.7": "Calibration and discrimination assessed",
    "4.8": "Overfitting and optimism allowed for",
    "4.9": "Final model matches the analysis",
}


def checklists(evidence: Evidence) -> Iterator[Block]:
    """TRIPOD+AI and PROBAST, filled in as far as the run can."""
    if not evidence.run.evaluation:
        yield "TRIPOD+AI and PROBAST are open: no cohort was analysed here. Judge them from the source."
        return
    yield (
        "A run can answer only for the analysis. Open and partly answered items are for the "
        "study team. No overall risk of bias is given until they are answered."
    )
    yield _findings("TRIPOD+AI: reporting", TRIPOD, _tripod(evidence))
    yield _findings("PROBAST: risk of bias", PROBAST, _probast(evidence))


def _findings(title: str, topics: Mapping[str, str], answers: Answers) -> Findings:
    items = []
    for item, topic in topics.items():
        state, text = answers.get(item, ("open", ""))
        items.append(Finding(state, f"{item} {topic}", text))
    return Findings(title, items)


def _tripod(evidence: Evidence) -> Answers:
    run, manifest = evidence.run, evidence.run.manifest
    assert run.evaluation
    purpose = (
        "Development and internal validation"
        if run.development
        else "Updating"
        if run.recalibrated
        else "Evaluation"
    )
    answers: Answers = {
        "4": ("met", f"{purpose} of a model for: {run.outcome.description}."),
        "5": ("caution", "The source is named under Model and people. Add its dates."),
        "6": ("caution", "The population is stated. Add the setting and treatments."),
        "8": ("caution", "The outcome is stated. Add who assessed it, and whether blind."),
        "10": ("met", next(enough_people(evidence)).text),
        "12": ("met", f"{run.design} Intervals come from resampling people."),
        "21": ("met", "See Model and people."),
        "23": ("caution", "Overall figures have intervals. No subgroup could be reported."),
    }
    if any(subgroup.figures for subgroup in run.evaluation.subgroups):
        answers["14"] = ("caution", "See Subgroups. Add groups that the table does not record.")
        answers["23"] = ("met", "See Performance and Subgroups.")
    if run.flow:
        answers["7"] = ("caution", "Exclusions are counted. Add any cleaning done before this run.")
        answers["20"] = ("caution", "The flow is under Model and people. Add a table of characteristics.")
    if run.flow and run.cohort:
        answers["20"] = ("met", "See Model and people, and Who was in the cohort.")
    if run.development and run.development.steps and evidence.is_risk:
        answers["13"] = ("met", "Any resampling is listed under Development.")
    if run.recalibrated:
        answers["24"] = ("met", "Performance before and after recalibration is shown side by side.")
    if manifest:
        answers["9"] = ("caution", "Inputs are listed. Add how and when they were measured.")
        answers["11"] = ("caution", "Each input's use states whether it may be missing. Add the reasons.")
        answers["22"] = ("met", "model.onnx and manifest.json hold the whole model.")
        if manifest.bands or not evidence.is_risk:
            output = (
                "A probability and a band; see Decisions."
                if evidence.is_risk
                else "An estimate with an interval."
            )
            answers["15"] = ("met", output)
        if manifest.limits:
            answers["26"] = ("caution", "See Limits. Add those of the study's design.")
    return answers


def _probast(evidence: Evidence) -> Answers:
    run, predictions = evidence.run, evidence.run.predictions
    size = next(enough_people(evidence))
    answers: Answers = {
        "4.1": ("met" if size.state == "met" else "failed", size.text),
        "4.7": ("met", "Both are reported, with intervals."),
    }
    if run.flow:
        lost = run.flow[0].rows_left - run.flow[-1].rows_left
        text = f"{lost:,} of the data's {run.flow[0].rows_left:,} {flow_unit(run.flow)} were left out."
        answers["4.3"] = ("caution", f"{text} Confirm that the data holds everyone enrolled.")
    if predictions:
        handled = ["Intervals resample people."]
        if censored := int((predictions.weight == 0).sum()):
            handled.append(f"Weights allow for {censored:,} censored rows: see Drop-out, above.")
        if predictions.case_control:
            handled.append("Cases and controls are weighted to the stated prevalence.")
        answers["4.6"] = (
            "caution",
            " ".join([*handled, "Confirm that the recipe describes the design in full."]),
        )
    if run.development or run.recalibrated:
        answers["4.8"] = ("met", "Every figure is from people held out of all fitting.")
    else:
        answers |= dict.fromkeys(
            ("4.5", "4.8", "4.9"), ("open", "Concerns development: see the model's own report.")
        )
    if run.development:
        answers["4.5"] = (
            "open",
            "Judge from the steps under Development, and any selection made before this run.",
        )
        if run.manifest:
            answers["4.9"] = (
                "met",
                "The graph is exported from the fitted model, with nothing copied by hand.",
            )
    return answers
