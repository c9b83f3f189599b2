"""The marshmallow schema for one record, generated from a model's input rules."""

import difflib
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from marshmallow import EXCLUDE, Schema, ValidationError, fields
from msgspec import convert
from msgspec.structs import astuple

from dementia_risk.clinical.inputs import ANY_NUMBER, Input, InputType, Range, Value
from dementia_risk.model.result import InputError

# Enough to put a request right, and few enough that a huge one is not echoed back.
MOST_UNKNOWN_NAMES = 20
LONGEST_ECHOED_NAME = 80

_LARGEST = sys.float_info.max
Values = Sequence[Value | None]
# Text that holds half a surrogate pair fails with the second.
_NOT_OF_TYPE = (msgspec.ValidationError, ValueError)


# Cached, as are the structs, because the thousands of genes of a wide model share a few rules.
@lru_cache(1024)
def _json_type(kind: InputType, values: tuple[str, ...], valid: Range) -> Any:
    """Only the input's own type, or null: "72" and `true` are not ages, and NaN is in no range."""
    if kind == "boolean":
        return bool | None
    if kind == "category":
        return Literal[values] | None
    # msgspec takes finite bounds only, and for whole numbers those of 64 bits.
    low, high = (min(max(bound, -_LARGEST), _LARGEST) for bound in valid)
    lowest, highest = max(math.ceil(low), -(2**63)), min(math.floor(high), 2**63 - 1)
    number = (
        Annotated[float, msgspec.Meta(ge=low, le=high, multiple_of=1 if kind == "integer" else None)] | None
    )
    return Annotated[int, msgspec.Meta(ge=lowest, le=highest)] | number if lowest <= highest else number


@lru_cache(1024)
def _row_type(*types: Any) -> type[msgspec.Struct]:
    """A struct, since msgspec then works out how to check it only once."""
    members = [(f"input_{position}", each) for position, each in enumerate(types)]
    return msgspec.defstruct("Row", members, array_like=True, forbid_unknown_fields=True, gc=False)


class InputField(fields.Field[Value]):
    def __init__(self, rule: Input) -> None:
        super().__init__(allow_none=True, data_key=rule.name)
        self._message = rule.invalid_message
        self.json_type = _json_type(rule.type, rule.values, rule.valid or ANY_NUMBER)
        self._alone = _row_type(self.json_type)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Value:
        with suppress(*_NOT_OF_TYPE):
            (taken,) = astuple(
                convert([value.item() if isinstance(value, np.generic) else value], self._alone)
            )
            if taken is not None:  # as numpy's NaT would be
                return taken
        raise ValidationError(self._message)


class RecordSchema:
    """Sorts a record's values into valid and invalid. Whether they suffice is decided later."""

    def __init__(self, rules: Iterable[Input]) -> None:
        by_name = {rule.name: InputField(rule) for rule in rules}
        self._blank = dict.fromkeys(by_name)
        self._row = _row_type(*(field.json_type for field in by_name.values()))
        # Fields are keyed by position: marshmallow reads a dot in a key as nesting, and genes have dots.
        self._keys = self._row.__struct_fields__
        self._schema = Schema.from_dict(dict(zip(self._keys, by_name.values(), strict=True)))(unknown=EXCLUDE)

    def load(self, inputs: Mapping[str, Any]) -> tuple[Values, list[InputError]]:
        """Each input's value in the order of the rules (None if missing or invalid), and the errors."""
        if not isinstance(inputs, (dict, Mapping)):
            message = "inputs must be an object of input names and values."
            return [None] * len(self._keys), [{"input": "inputs", "message": message}]
        # A record that every field takes as it is has nothing to report, and a full load would cost more
        # than scoring it. An unknown name makes the row too long.
        try:
            return astuple(convert([*{**self._blank, **inputs}.values()], self._row)), []
        except _NOT_OF_TYPE:
            pass
        return self._load_fully(inputs)

    def _load_fully(self, inputs: Mapping[str, Any]) -> tuple[Values, list[InputError]]:
        errors: list[InputError] = []
        try:
            loaded = self._schema.load(inputs)
        except ValidationError as error:
            error.__traceback__ = None  # its frames would keep the record alive until a collection
            loaded = error.valid_data
            errors = [{"input": name, "message": texts[0]} for name, texts in error.messages_dict.items()]
        return [loaded.get(key) for key in self._keys], errors + unknown_name_errors(inputs, self._blank)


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
