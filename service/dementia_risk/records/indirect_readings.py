"""Inputs that a chart may hold only in another form: BMI as height and weight, smoking as a diagnosis."""

from dementia_risk.clinical.body_mass import HEIGHT, WEIGHT, body_mass_index
from dementia_risk.clinical.derivation import Latest
from dementia_risk.clinical.inputs import Input
from dementia_risk.records.dates import ONGOING, completed_years, first_day
from dementia_risk.records.readings import Reader, Reading, When, reader_of
from dementia_risk.records.terminology.code_sets import CodeSets
from dementia_risk.records.timeline import Timeline

ADULT_AGE = 18
_SMOKING = {"smoker_now": "current", "smoker_before": "former", "smoker_never": "never"}


def full_reader_of(rule: Input, sets: CodeSets) -> Reader:
    """The reader of an input, which also looks for it in any other form that charts give it."""
    direct, chart = reader_of(rule, sets), rule.chart
    if isinstance(chart, Latest) and chart.code_set == "bmi":
        return _with_height_and_weight(direct, chart, sets)
    if isinstance(chart, Latest) and chart.code_set == "smoking_status":
        return _with_smoking_findings(direct, chart)
    return direct


def _with_height_and_weight(direct: Reader, chart: Latest, sets: CodeSets) -> Reader:
    def reader(measure: Latest) -> Reader:
        return reader_of(Input(name=measure.code_set, type="number", label="", chart=measure), sets)

    # An adult's height changes little, so one of any date serves.
    read_height = reader(Latest("height", "cm"))
    read_weight = reader(Latest("weight", "kg", chart.within_years, chart.not_inpatient))

    def read(timeline: Timeline, when: When) -> Reading:
        recorded = direct(timeline, when)
        if recorded.value is not None:
            return recorded
        height, weight = read_height(timeline, when), read_weight(timeline, when)
        if not (isinstance(height.value, float) and isinstance(weight.value, float)):
            return recorded
        if timeline.birth and completed_years(timeline.birth, first_day(str(height.date))) < ADULT_AGE:
            return recorded
        cm, kg = height.value, weight.value
        if HEIGHT.is_invalid(cm) or WEIGHT.is_invalid(kg):
            return Reading(note="The chart's height or weight is not an adult's. Check its unit.")
        note = "It was worked out from height and weight."
        return Reading(round(body_mass_index(kg, cm / 100), 1), weight.resource, weight.date, note)

    return read


def _with_smoking_findings(direct: Reader, chart: Latest) -> Reader:
    def read(timeline: Timeline, when: When) -> Reading:
        answered = direct(timeline, when)
        since = when.years_before(chart.within_years)
        found = []
        for code_set, status in _SMOKING.items():
            for event in when.recorded(timeline, code_set):
                start, end = event.start or "", event.end or ""
                if status == "current" and event.is_resolved and end <= when.records_until:
                    found.append(Reading("former", event.resource, max(start, end) or None))
                # Having once smoked stays true, however old the record.
                elif status == "former" or end == ONGOING or max(start, end) >= since:
                    found.append(Reading(status, event.resource, event.start))
        if not found or (answered.note and answered.value is None):
            return answered
        if answered.value is not None:
            found.append(answered)
        # On one day, the status with more smoking in it counts.
        return max(found, key=lambda each: (each.date or "", -list(_SMOKING.values()).index(str(each.value))))

    return read
