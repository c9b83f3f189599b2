"""The marshmallow schema for one record, generated from a model's input rules."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from marshmallow import EXCLUDE, Schema, ValidationError, fields

from dementia_risk.model.inputs import ANY_NUMBER, Input, Value
from dementia_risk.model.result import InputError

# Enough to put a request right, and few enough that a huge one is not echoed back.
MOST_UNKNOWN_NAMES = 20
LONGEST_ECHOED_NAME = 80


class InputField(fields.Field[Value]):
    """Takes only the input's own JSON type: "72" and `true` are not ages."""

    def __init__(self, rule: Input) -> None:
        super().__init__(allow_none=True, data_key=rule.name)
        self.rule = rule
        self._low, self._high = rule.valid or ANY_NUMBER

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Value:
        rule = self.rule
        if isinstance(value, np.generic):
            value = value.item()
        if rule.type == "boolean":
            is_valid = isinstance(value, bool)
        elif rule.type == "category":
            is_valid = isinstance(value, str) and value in rule.values
        else:
            # NaN fails the range test.
            is_valid = (
                type(value) in (int, float)
                and self._low <= value <= self._high
                and (rule.type == "number" or value % 1 == 0)
            )
        if not is_valid:
            raise ValidationError(rule.invalid_message)
        return value


class RecordSchema:
    """Sorts a record's values into valid and invalid. Whether they suffice is decided later."""

    def __init__(self, rules: Iterable[Input]) -> None:
        rules = list(rules)
        self._names = dict.fromkeys(rule.name for rule in rules)
        # Fields are keyed by position: marshmallow reads a dot in a key as nesting, and genes have dots.
        self._keys = [f"input_{position}" for position in range(len(rules))]
        self._schema = Schema.from_dict(dict(zip(self._keys, map(InputField, rules), strict=True)))(
            unknown=EXCLUDE
        )

    def load(self, inputs: Mapping[str, Any]) -> tuple[list[Value | None], list[InputError]]:
        """Each input's value in the order of the rules (None if missing or invalid), and the errors."""
        if not isinstance(inputs, Mapping):
            message = "inputs must be an object of input names and values."
            return [None] * len(self._keys), [{"input": "inputs", "message": message}]
        errors: list[InputError] = []
        try:
            loaded = self._schema.load(inputs)
        except ValidationError as error:
            loaded = error.valid_data
            errors = [{"input": name, "message": texts[0]} for name, texts in error.messages_dict.items()]
        if not inputs.keys() <= self._names.keys():
            errors += unknown_name_errors(inputs, self._names)
        return [loaded.get(key) for key in self._keys], errors


def unknown_name_errors(given: Iterable[str], known: Mapping[str, Any]) -> list[InputError]:
    errors: list[InputError] = []
    for name in [name for name in given if name not in known][:MOST_UNKNOWN_NAMES]:
        shown = str(name)[:LONGEST_ECHOED_NAME].encode(errors="replace").decode()
        hint = "".join(
            f" Did you mean {close}?" for close in difflib.get_close_matches(shown.lower(), known, 1)
        )
        message = f"{shown} is not a known input.{hint} The inputs are {', '.join(known)}."
        errors.append({"input": shown, "message": message})
    return errors
