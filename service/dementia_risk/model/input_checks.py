"""Checks patients' values against input rules, and reports findings. It decides nothing."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from marshmallow import ValidationError

from dementia_risk.clinical.checks import Check
from dementia_risk.clinical.findings import SIGNS, Finding, finding
from dementia_risk.clinical.inputs import ANY_NUMBER, Input, Range
from dementia_risk.clinical.signs import doubts
from dementia_risk.model.graph import Floats
from dementia_risk.model.record_schema import InputField, RecordSchema, unknown_name_errors
from dementia_risk.model.result import Citation, InputError
from dementia_risk.model.row_findings import RowFindings, Rows

Record = Mapping[str, Any]


class Checked(NamedTuple):
    """Some patients' inputs for one model, with all that was found in reading and checking them."""

    # A row for each patient and a column for each rule, with NaN for missing and invalid values.
    encoded: Floats
    findings: RowFindings
    # By patient, where they came from charts.
    citations: Sequence[Citation] = ()
    # By patient, whatever a model reads besides its columns.
    histories: Sequence[Any] = ()

    def after(self, reported: Sequence[Sequence[Finding]]) -> "Checked":
        """The same, with what the source reported of each patient put first."""
        if not any(reported):
            return self
        return self._replace(findings=RowFindings.from_lists(reported).joined(self.findings))


class InputChecks:
    """One record goes through its marshmallow schema, and many go through checks of whole columns."""

    # The kinds of coded events that are read besides the inputs, as `drug` or `condition`.
    coded_domains: tuple[str, ...] = ()

    def __init__(self, owner: str, rules: Sequence[Input], checks: Sequence[Check]) -> None:
        """`owner` is the id of the model that the rules belong to."""
        self.owner = owner
        self.rules = rules
        self.by_name = {rule.name: rule for rule in rules}
        # Every name that a record may hold.
        self.names: Mapping[str, object] = self.by_name
        self._columns = list(self.by_name)
        self._checks = checks
        self._doubts = doubts(rules)
        self._schema = RecordSchema(rules)
        # Charts ask about the same few scores again and again.
        self.signs_within = lru_cache(maxsize=1024)(self._signs_within)

    def check_records(self, records: Sequence[Record]) -> Checked:
        """Checks records as JSON or Python gives them, in which each value must have its input's own type."""
        if len(records) == 1:
            return self._check_record(records[0])
        all_are_dicts = set(map(type, records)) == {dict}
        usable = records if all_are_dicts else [each if isinstance(each, Mapping) else {} for each in records]
        given = set().union(*usable)
        encoded = np.full((len(records), len(self.rules)), np.nan, order="F")
        faults = []
        for column, rule in zip(encoded.T, self.rules, strict=True):
            if rule.name in given:
                column[:] = _encoded_values(rule, [record.get(rule.name) for record in usable])
                invalid = rule.is_invalid(column)
                column[invalid] = np.nan
                faults += [(found, invalid) for found in self.unreadable(rule.name)]
        reported = RowFindings.from_masks(faults, len(records))
        if not (all_are_dicts and given <= self.by_name.keys()):
            reported = reported.joined(RowFindings.from_lists(map(self._faults_of_form, records)))
        return self._checked(encoded, reported)

    def check_columns(self, encoded: Floats, faults: Sequence[tuple[Finding, Rows]]) -> Checked:
        """Checks a table that is already encoded. `faults` are its cells and rows that could not be read."""
        return self._checked(encoded, RowFindings.from_masks(faults, len(encoded)))

    def unreadable(self, name: str, hint: str = "") -> list[Finding]:
        """The findings for a value that cannot be used: the error, and advice if it might be a sign."""
        return [finding("invalid_value", self.by_name[name], hint=hint), *self.doubt_about(name)]

    def doubt_about(self, name: str) -> list[Finding]:
        """The advice, if any, that is due when this input was given but its value is not known."""
        return [self._doubts[name]] if name in self._doubts else []

    def _signs_within(self, name: str, bounds: Range) -> list[Finding]:
        """The advice for a score of which only the bounds are known, such as an MMSE of "under 20"."""
        if name not in self._doubts:
            return []
        lowest, highest = self.by_name[name].valid or ANY_NUMBER
        if bounds[1] < lowest or bounds[0] > highest:
            return self.doubt_about(name)
        ends = np.full((2, len(self.rules)), np.nan)
        ends[:, self._columns.index(name)] = np.clip(bounds, lowest, highest)
        at_lowest, at_highest = (
            [found for found in findings if found.input == name and found.effect in SIGNS]
            for findings in RowFindings.from_checks(self._checks, self._columns, ends).by_row()
        )
        return at_lowest if at_lowest == at_highest else self.doubt_about(name)

    def _check_record(self, record: Record) -> Checked:
        values, errors = self._schema.load(record)
        encoded = [
            math.nan if value is None else rule.encode(value)
            for rule, value in zip(self.rules, values, strict=True)
        ]
        faults = []
        for error in errors:
            is_of_a_value = isinstance(record, Mapping) and error["input"] in self.by_name
            faults += self.unreadable(error["input"]) if is_of_a_value else [record_fault(error)]
        # One patient's numbers are many times quicker to compare than arrays of one.
        by_name = dict(zip(self._columns, encoded, strict=True))
        found = [found for found, applies in self._checks if applies(by_name)]
        return Checked(np.array([encoded]), RowFindings.from_lists([faults + found]))

    def _faults_of_form(self, record: Record) -> list[Finding]:
        """What is wrong with a record as a whole: that it is no mapping, or holds an unknown name."""
        if not isinstance(record, Mapping):
            return list(map(record_fault, self._schema.load(record)[1]))
        if record.keys() <= self.by_name.keys():
            return []
        return list(map(record_fault, unknown_name_errors(record, self.by_name)))

    def _checked(self, encoded: Floats, faults: RowFindings) -> Checked:
        return Checked(encoded, faults.joined(RowFindings.from_checks(self._checks, self._columns, encoded)))


def record_fault(error: InputError) -> Finding:
    """An error in the form of a record, such as an unknown name, as a finding."""
    return finding("invalid_record", error["input"], why=error["message"])


def _encoded_values(rule: Input, values: Sequence[Any]) -> Floats | list[float]:
    """Plain values are taken as they are, and the schema's own field judges the rest. Infinity is invalid."""
    plain_types = {"number": (int, float), "integer": (int, float), "boolean": (bool,)}.get(rule.type, ())
    kinds = set(map(type, values))
    if kinds <= {*plain_types, NoneType}:
        with suppress(OverflowError):  # an integer may be too long for a float
            numbers = np.array(values, float)
            # A NaN that was sent is no missing value.
            is_in_range = abs(numbers) <= ANY_NUMBER[1]
            if is_in_range.sum() + (values.count(None) if NoneType in kinds else 0) == len(values):
                return numbers
    field = InputField(rule)
    low, high = ANY_NUMBER

    def judged(value: Any) -> float:
        if value is None:
            return math.nan
        if type(value) is str and value in rule.values:
            return rule.encode(value)
        try:
            return rule.encode(field.deserialize(value))
        except ValidationError:
            return math.inf

    if kinds <= {str, NoneType}:
        meanings = {value: judged(value) for value in set(values)}
        return [meanings[value] for value in values]
    return [
        value if type(value) in plain_types and low <= value <= high else judged(value) for value in values
    ]
