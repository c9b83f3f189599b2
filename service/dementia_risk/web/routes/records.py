"""Scores records of the form `{"id"?, "inputs"}`. A fault in that wrapping makes its record invalid."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NotRequired

import msgspec

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.clinical.findings import Finding
from dementia_risk.clinical.inputs import Value
from dementia_risk.model.input_checks import record_fault
from dementia_risk.model.model import Model
from dementia_risk.model.result import InputError, Result
from dementia_risk.model.sequence.events import EVENTS
from dementia_risk.web import bodies, metrics, schemas
from dementia_risk.web.bodies import RepeatedKeys, repeated_key_errors

_RECORD = schemas.Record()


class RecordResult(Result):
    """One record's result, with the id that was sent. A refusal has `errors` and no number."""

    id: NotRequired[str | int]
    inputs: NotRequired[dict[str, Value | None]]  # a file's row as it was read, where that was asked for


class Record(NamedTuple):
    id: str | int | None
    inputs: dict[str, Any] | None
    errors: Sequence[InputError]  # of the wrapping; the model checks the inputs


def parse_batch(body: bytes) -> Any:
    """What `bodies.parse` gives, through a quicker parser where the body plainly repeats no key.

    That parser drops a repeated key without a word. But each member has a colon, so if every colon in the
    body is accounted for by the members of the records and their inputs, then none was dropped.
    """
    bodies.check_structure(body)
    with suppress(ValueError, TypeError, KeyError):  # whatever is unusual gets the careful parser
        document = msgspec.json.decode(body)
        members = sum(len(dict.keys(each)) + len(dict.keys(each["inputs"])) for each in document["records"])
        if len(document) + members == body.count(b":"):
            return document
    return bodies.parse(body)


def read_record(model: Model, document: Any) -> Record:
    """One record of a body, with any faults in its wrapping."""
    members, errors = schemas.check_body(_RECORD, document)
    inputs = members.get("inputs")
    return Record(members.get("id"), inputs, errors + repeated_input_errors(inputs, [model]))


def read_records(model: Model, documents: Iterable[Any]) -> list[Record]:
    """The same for a batch, in which only the unusual records take the schema's time."""
    records = []
    for document in documents:
        if _is_usual(document):
            records.append(Record(document.get("id"), document["inputs"], ()))
        else:
            records.append(read_record(model, document))
    return records


def _is_usual(document: Any) -> bool:
    # Not `isinstance`: an object that repeats a key is a subclass of dict.
    return (
        type(document) is dict
        and document.keys() <= _RECORD.fields.keys()
        and type(document.get("inputs")) is dict
        and EVENTS not in document["inputs"]
        and ("id" not in document or schemas.is_record_id(document["id"]))
    )


def repeated_input_errors(inputs: dict[str, Any] | None, models: Iterable[Model]) -> list[InputError]:
    """Errors for the keys that the inputs, or else one of their events, give twice."""
    if inputs is None:
        return []
    events = inputs.get(EVENTS)
    for members in [inputs, *events] if isinstance(events, list) else [inputs]:
        if isinstance(members, RepeatedKeys):
            return repeated_key_errors(members, [rule for model in models for rule in model.checks.rules])
    return []


def score_records(model: Model, records: Sequence[Record]) -> list[RecordResult]:
    """A result for each record, in order, counted in the metrics."""
    checked = model.checks.check_records([record.inputs or {} for record in records])
    # The inputs of a faulty record are still read, so that signs of impairment get their advice.
    faults = [_faults(model, record) if record.errors else () for record in records]
    answers = Answers(model, checked.after(faults))
    metrics.count_answers(answers)
    results: list[Any] = results_of(answers, for_sending=True)
    for record, result in zip(records, results, strict=True):
        if record.id is not None:
            result["id"] = record.id
    return results


def _faults(model: Model, record: Record) -> list[Finding]:
    """An input that is given twice is in doubt, whichever of its values the parser kept."""
    return [
        found
        for error in record.errors
        for found in [record_fault(error), *model.checks.doubt_about(error["input"])]
    ]
