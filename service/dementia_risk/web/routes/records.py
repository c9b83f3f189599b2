"""Scores records of the form `{"id"?, "inputs"}`. A fault in that wrapping makes its record invalid."""

from collections.abc import Iterable, Sequence
from typing import Any, NotRequired

from dementia_risk.clinical.inputs import Value
from dementia_risk.model.record_schema import LONGEST_ECHOED_NAME, MOST_UNKNOWN_NAMES
from dementia_risk.model.result import InputError, Result
from dementia_risk.model.scoring import Model, Witness
from dementia_risk.model.sequence.scoring import EVENTS
from dementia_risk.web import limits
from dementia_risk.web.bodies import RepeatedKeys
from dementia_risk.web.problems import Problem

_FIELDS = frozenset(("id", "inputs"))
_ID_FORM = f"id must be a whole number, or text of at most {limits.ID_CHARACTERS} characters."


class RecordResult(Result):
    """One record's result, with the id that was sent. A refusal has `errors` and no number."""

    id: NotRequired[str | int]
    inputs: NotRequired[dict[str, Value | None]]  # a file's row as it was read, where that was asked for


def score_records(model: Model, records: Sequence[Any], witness: Witness) -> list[RecordResult]:
    sound: list[Any] = []
    faulty: list[tuple[int, Any, list[InputError]]] = []
    ids = []
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            sound.append(None)  # the core says that `inputs` is missing
            continue
        inputs: Any = record.get("inputs")
        record_id = record.get("id")
        is_plain = type(record) is dict and type(inputs) is dict and _FIELDS.issuperset(record)
        errors = [] if is_plain and EVENTS not in inputs else _wrapping_errors(model, record)
        if record_id is not None:
            if _is_id(record_id):
                ids.append((row, record_id))
            else:
                errors.append({"input": "id", "message": _ID_FORM})
        if errors:
            faulty.append((row, inputs, errors))
        else:
            sound.append(inputs)
    results: list[Any] = model.score_for_json(sound, witness)
    if faulty:
        # The core still reads the inputs, so that signs of impairment get their advice.
        readings = model.score_many([inputs for _, inputs, _ in faulty])
        for (row, _, errors), result in zip(faulty, readings, strict=True):
            errors += result["errors"] if result["status"] == "invalid" else []
            results.insert(row, model.refuse("invalid", errors, result["advice"]))
    for row, record_id in ids:
        results[row]["id"] = record_id
    return results


def _is_id(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= limits.ID_CHARACTERS and (value.isascii() or value == _encodable(value))
    return type(value) is int


def _wrapping_errors(model: Model, record: dict[str, Any]) -> list[InputError]:
    return field_errors(record, _FIELDS) + repeated_key_errors(record.get("inputs"), [model])


def field_errors(members: dict[str, Any], fields: frozenset[str]) -> list[InputError]:
    remedy = f"The fields are {', '.join(sorted(fields))}."
    unknown = [name for name in members if name not in fields]
    errors = [
        InputError(input=name, message=f"{name} is not a field here. {remedy}") for name in _echoed(unknown)
    ]
    return errors + repeated_key_errors(members, [])


def repeated_key_errors(members: Any, models: Iterable[Model]) -> list[InputError]:
    if isinstance(members, dict) and isinstance(events := members.get(EVENTS), list):
        members = next((each for each in [members, *events] if isinstance(each, RepeatedKeys)), None)
    if not isinstance(members, RepeatedKeys):
        return []
    allowed = {rule.name: rule.allowed for model in models for rule in model.manifest.inputs}
    errors: list[InputError] = []
    for name in _echoed(members.repeated):
        form = f", as {allowed[name]}" if name in allowed else ""
        errors.append({"input": name, "message": f"{name} is given more than once. Give it once{form}."})
    return errors


def refusal(code: str, errors: list[InputError], **context: Any) -> Problem:
    return Problem(code, " ".join(error["message"] for error in errors), errors=errors, **context)


def _echoed(names: list[str]) -> list[str]:
    return [_encodable(name[:LONGEST_ECHOED_NAME]) for name in names[:MOST_UNKNOWN_NAMES]]


def _encodable(text: str) -> str:
    # JSON can spell half a surrogate pair, which UTF-8 cannot hold.
    return text.encode(errors="replace").decode()
