"""A caller's entries that stand for a model's input: height and weight, and depression in the past year."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from msgspec.structs import replace

from dementia_risk.clinical.body_mass import HEIGHT, WEIGHT, body_mass_index
from dementia_risk.clinical.findings import Effect, Finding, finding
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.row_findings import RowFindings

BMI, EVER, PAST_YEAR = "bmi", "depression", "depression_past_year"
# By entry, the input that it answers.
ANSWERS = {HEIGHT.name: BMI, WEIGHT.name: BMI, PAST_YEAR: EVER}
# A BMI that was rounded, or worked out at an earlier visit, may be this far from today's.
_BMI_TOLERANCE = 2


@cache
def entry_checks() -> InputChecks:
    """The entries' own rules."""
    return InputChecks("(entries)", [HEIGHT, WEIGHT, replace(vocabulary()[PAST_YEAR], optional=True)], [])


def means_the_past_year(checks: InputChecks) -> bool:
    """Whether a model's `depression` is that of the past year, as THIN's is."""
    rule = checks.by_name.get(EVER)
    return rule is not None and rule.chart == vocabulary()[PAST_YEAR].chart


class Entries:
    """What a caller gave, and what follows from it."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = given
        self.names = [name for name, value in given.items() if value is not None]
        # The values that were not given but follow from others, by name.
        self.implied: dict[str, Value] = {}
        self.findings: list[Finding] = []
        if own := {name: given[name] for name in ANSWERS if given.get(name) is not None}:
            self.findings += entry_checks().check_records([own]).findings.by_row()[0]
        self.errors = list(self.findings)
        self._work_out_bmi()
        self._relate_depression()

    def inputs_for(self, checks: InputChecks) -> dict[str, Any]:
        """The inputs under the names that these checks know, each by their own definition."""
        inputs = {**self._given, **self.implied}
        if self._asks_for_the_past_year(checks):
            inputs[EVER] = inputs[PAST_YEAR]
        return {name: value for name, value in inputs.items() if name in checks.names or name not in ANSWERS}

    def reported(self, checks: InputChecks, checked: Checked) -> Checked:
        """One patient's reading, with what was found of the entries that these checks depend on."""
        own = [each for each in self.findings if ANSWERS.get(str(each.input), each.input) in checks.names]
        if self._asks_for_the_past_year(checks):
            found = [_for_the_past_year(each, checks.by_name[EVER]) for each in checked.findings.by_row()[0]]
            checked = checked._replace(findings=RowFindings.from_lists([found]))
        return checked.after([own])

    def _asks_for_the_past_year(self, checks: InputChecks) -> bool:
        """Where the caller does not name the past year at all, `depression` answers for both."""
        return PAST_YEAR in self._given and means_the_past_year(checks)

    def _work_out_bmi(self) -> None:
        height, weight, given = (self._given.get(name) for name in (HEIGHT.name, WEIGHT.name, BMI))
        if self.errors or (height is None and weight is None):
            return
        if height is None or weight is None:
            if given is None:
                lacking, other = (HEIGHT, WEIGHT) if height is None else (WEIGHT, HEIGHT)
                self.findings.append(finding("half_of_bmi", lacking, other=other.label.lower()))
            return
        bmi = round(body_mass_index(weight, height / 100), 1)
        if given is None:
            self.implied[BMI] = bmi
        elif isinstance(given, int | float) and abs(given - bmi) > _BMI_TOLERANCE:
            self.findings.append(finding("bmi_disagrees", BMI, bmi=bmi))

    def _relate_depression(self) -> None:
        if PAST_YEAR not in self._given:
            return
        ever, past_year = self._given.get(EVER), self._given[PAST_YEAR]
        if ever is None and past_year is True:
            self.implied[EVER] = True
        elif ever is False and past_year is None:
            self.implied[PAST_YEAR] = False
        elif ever is False and past_year is True:
            self.findings.append(finding("depression_disagrees", EVER))


def _for_the_past_year(found: Finding, rule: Input) -> Finding:
    """A model's request for `depression`, as one for the answer that it still lacks."""
    if found.input != EVER or found.effect is not Effect.REQUIRED:
        return found
    text = found.text.replace(rule.label, vocabulary()[PAST_YEAR].label, 1)
    return found._replace(input=PAST_YEAR, text=text, message=found.message.replace(EVER, PAST_YEAR, 1))
