"""The marshmallow schema for one record, generated from a model's input rules."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from marshmallow import EXCLUDE, Schema, ValidationError, fields, missing

from dementia_risk.clinical.inputs import ANY_NUMBER, Input, Value
from dementia_risk.model.result import InputError

# Enough to put a request right, and few enough that a huge one is not echoed back.
MOST_UNKNOWN_NAMES = 20
LONGEST_ECHOED_NAME = 80
INPUTS_FORM = "inputs must be an object of input names and values."

Values = Sequence[Value | None]


class InputField(fields.Field[Value]):
    """Takes only the input's own type, or null: "72" and `true` are not ages, and NaN is in no range."""

    def __init__(self, rule: Input) -> None:
        super().__init__(allow_none=True, data_key=rule.name)
        self.rule = rule
        lowest, highest = rule.valid or ANY_NUMBER
        # A range with no end still excludes infinity.
        self._lowest, self._highest = max(lowest, -sys.float_info.max), min(highest, sys.float_info.max)

    def deserialize(self, value: Any, attr: str | None = None, data: Any = None, **kwargs: Any) -> Any:
        """The value as a Python scalar, or a ValidationError.

        The inherited method sets up defaults and validators, of which there are none, for every value.
        """
        if value is None or value is missing:
            return value
        # Data frames and database drivers have numbers of their own.
        if isinstance(value, np.generic):
            value = value.item()
        elif isinstance(value, Decimal) and value.is_finite():
            value = float(value)
        if not self._is_valid(value):
            raise ValidationError(self.rule.invalid_message)
        return value

    def _is_valid(self, value: Any) -> bool:
        kind = self.rule.type
        if kind == "boolean":
            return isinstance(value, bool)
        if kind == "category":
            return isinstance(value, str) and value in self.rule.values
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            return False
        return self._lowest <= value <= self._highest and (kind == "number" or value == int(value))


class RecordSchema:
    """Sorts a record's values into valid and invalid. Whether they suffice is decided later."""

    def __init__(self, rules: Iterable[Input]) -> None:
        self._rules = {rule.name: rule for rule in rules}
        # Fields are keyed by position: marshmallow reads a dot in a key as nesting, and genes have dots.
        by_key: dict[str, fields.Field[Any]] = {
            f"input_{position}": InputField(rule) for position, rule in enumerate(self._rules.values())
        }
        # With `partial`, marshmallow passes over an absent input without calling its field.
        self.schema = Schema.from_dict(by_key, name="Inputs")(unknown=EXCLUDE, partial=True)

    def load(self, inputs: Mapping[str, Any]) -> tuple[Values, list[InputError]]:
        """Each input's value in the order of the rules (None if missing or invalid), and the errors."""
        if not isinstance(inputs, (dict, Mapping)):
            return [None] * len(self._rules), [{"input": "inputs", "message": INPUTS_FORM}]
        errors: list[InputError] = []
        try:
            loaded = self.schema.load(inputs)
        except ValidationError as error:
            error.__traceback__ = None  # its frames would keep the record alive until a collection
            loaded = error.valid_data
            errors = [{"input": name, "message": texts[0]} for name, texts in error.messages_dict.items()]
        return list(map(loaded.get, self.schema.fields)), errors + unknown_name_errors(inputs, self._rules)


def echoed(name: Any) -> str:
    """A caller's name for something, made fit to repeat: short, and with no half of a surrogate pair."""
    return str(name)[:LONGEST_ECHOED_NAME].encode(errors="replace").decode()


def unknown_name_errors(given: Iterable[str], known: Mapping[str, Any]) -> list[InputError]:
    """An error, with the likely spelling, for each given name that is not known."""
    errors: list[InputError] = []
    for name in [name for name in given if name not in known][:MOST_UNKNOWN_NAMES]:
        shown = echoed(name)
        hint = "".join(
            f" Did you mean {close}?" for close in difflib.get_close_matches(shown.lower(), known, 1)
        )
        message = f"{shown} is not a known input.{hint} The inputs are {', '.join(known)}."
        errors.append({"input": shown, "message": message})
    return errors
