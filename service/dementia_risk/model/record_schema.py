"""The marshmallow schema for one record, generated from a model's input rules."""

import difflib
from collections.abc import Callable, Iterable, Mapping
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
        self._message = rule.invalid_message
        self.accepts = _test_for(rule)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Value:
        if isinstance(value, np.generic):
            value = value.item()
        if not self.accepts(value):
            raise ValidationError(self._message)
        return value


def _test_for(rule: Input) -> Callable[[Any], bool]:
    if rule.type == "boolean":
        return lambda value: value is True or value is False
    if rule.type == "category":
        return lambda value: isinstance(value, str) and value in rule.values
    low, high = rule.valid or ANY_NUMBER
    any_fraction = rule.type == "number"
    # NaN fails the range test.
    return lambda value: (
        type(value) in (int, float) and low <= value <= high and (any_fraction or value % 1 == 0)
    )


class RecordSchema:
    """Sorts a record's values into valid and invalid. Whether they suffice is decided later."""

    def __init__(self, rules: Iterable[Input]) -> None:
        by_name = {rule.name: InputField(rule) for rule in rules}
        self._tests = {name: field.accepts for name, field in by_name.items()}
        # Fields are keyed by position: marshmallow reads a dot in a key as nesting, and genes have dots.
        self._keys = [f"input_{position}" for position in range(len(by_name))]
        self._schema = Schema.from_dict(dict(zip(self._keys, by_name.values(), strict=True)))(unknown=EXCLUDE)

    def load(self, inputs: Mapping[str, Any]) -> tuple[list[Value | None], list[InputError]]:
        """Each input's value in the order of the rules (None if missing or invalid), and the errors."""
        if not isinstance(inputs, Mapping):
            message = "inputs must be an object of input names and values."
            return [None] * len(self._keys), [{"input": "inputs", "message": message}]
        # A record that every field takes as it is has nothing to convert or report, and a full load would
        # cost more than scoring it.
        tests = self._tests
        for name, value in inputs.items():
            if name not in tests or not (value is None or tests[name](value)):
                return self._load_fully(inputs)
        return list(map(inputs.get, tests)), []

    def _load_fully(self, inputs: Mapping[str, Any]) -> tuple[list[Value | None], list[InputError]]:
        errors: list[InputError] = []
        try:
            loaded = self._schema.load(inputs)
        except ValidationError as error:
            error.__traceback__ = None  # its frames would keep the record alive until a collection
            loaded = error.valid_data
            errors = [{"input": name, "message": texts[0]} for name, texts in error.messages_dict.items()]
        return [loaded.get(key) for key in self._keys], errors + unknown_name_errors(inputs, self._tests)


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
