"""The marshmallow schemas of request bodies and queries, from which openapi.yaml is also generated.

A schema checks a body's outline. Inputs are checked by each model's own schema, and a chart by the chart
reader, so neither is walked here.
"""

from collections.abc import Mapping
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, pre_load, validate, validates_schema
from werkzeug.datastructures import MultiDict

from dementia_risk.model.record_schema import INPUTS_FORM, MOST_UNKNOWN_NAMES, echoed
from dementia_risk.model.result import InputError
from dementia_risk.web import limits
from dementia_risk.web.bodies import repeated_key_errors
from dementia_risk.web.problems import Problem, refusal

_ID_FORM = f"id must be a whole number, or text of at most {limits.ID_CHARACTERS} characters."
_BATCH_FORM = 'The body must be {"records": [{"inputs": {...}}, ...]}.'
_ASSESS_FORMS = 'Send a FHIR Bundle, or {"inputs": {...}, "bundle": {...}} with at least one of the two.'


class Whole(fields.Field[Any]):
    """An object or array that is passed on as it is, for another reader to check."""

    def __init__(self, kind: Any, message: str, **options: Any) -> None:
        # marshmallow formats messages, and would take a brace for a placeholder.
        message = message.replace("{", "{{").replace("}", "}}")
        super().__init__(error_messages=dict.fromkeys(("required", "null", "invalid"), message), **options)
        self.kind = kind

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Any:
        if not isinstance(value, self.kind):
            raise self.make_error("invalid")
        return value


class RecordId(fields.Field[str | int]):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> str | int:
        if not is_record_id(value):
            raise ValidationError(_ID_FORM)
        return value


def is_record_id(value: Any) -> bool:
    """Whether a value can serve as an id, and be repeated in the answer."""
    if type(value) is str:
        # JSON can spell half a surrogate pair, which an answer in UTF-8 could not repeat.
        return len(value) <= limits.ID_CHARACTERS and value == value.encode(errors="replace").decode()
    return type(value) is int


class Record(Schema):
    id = RecordId(allow_none=True, metadata={"maxLength": limits.ID_CHARACTERS})
    inputs = Whole(
        dict,
        INPUTS_FORM,
        required=True,
        metadata={"description": "The inputs that the model's manifest lists."},
    )


class Batch(Schema):
    records = Whole(
        list,
        _BATCH_FORM,
        required=True,
        metadata={
            "maxItems": limits.BATCH_RECORDS,
            "description": "Records, each as for /score. Anything else gets an `invalid` result.",
        },
    )


class _FileQuery(Schema):
    sheet = fields.String(metadata={"description": "The sheet to read, if a workbook has several tables."})
    as_of = fields.String(
        metadata={"description": "The day on which a date of birth gives the age: YYYY-MM-DD, or else today."}
    )
    echo = fields.String(
        metadata={"description": "`inputs` adds each row of a file, as it was read, to its JSON result."}
    )


class BatchQuery(_FileQuery):
    class Meta:
        unknown = EXCLUDE


class _QueryOfModels(Schema):
    model = fields.String(metadata={"description": "Model ids, separated by commas. By default, all."})

    @pre_load
    def take_each_once(self, query: MultiDict[str, str], **kwargs: Any) -> dict[str, str]:
        """A misspelt `as_of` would silently assess today. FHIR's own parameters, like `_format`, may pass."""
        for name, values in query.lists():
            is_known = name in self.fields or name.startswith("_")
            if not is_known or (len(values) > 1 and name != "model"):
                names = ", ".join(sorted(self.fields))
                raise ValidationError(f"The query takes {names}, each once.", echoed(name))
        return {name: ",".join(query.getlist(name)) for name in self.fields if name in query}


class TableQuery(_FileQuery, _QueryOfModels):
    """The query of the /v1/tables routes."""


class RowQuery(TableQuery):
    """The query of /v1/tables/row."""

    row = fields.Integer(
        required=True,
        validate=validate.Range(1, limits.BATCH_RECORDS),
        metadata={"description": "The patient's place in the list, from 1."},
    )


def _check_short_text(text: str) -> None:
    if not is_record_id(text):
        raise ValidationError(f"Write text of at most {limits.ID_CHARACTERS} characters.")


class Correction(Schema):
    """New text for one cell of a table."""

    row = fields.Integer(
        required=True,
        strict=True,
        validate=validate.Range(1, limits.BATCH_RECORDS),
        metadata={"description": "The `row` that the answer gave: 1 is the first patient."},
    )
    input = fields.String(required=True, validate=_check_short_text)
    text = fields.String(
        required=True,
        validate=_check_short_text,
        metadata={"description": "Read as a cell of the input's column is. Empty is unknown."},
    )


class Patient(Schema):
    """The body of /v1/assess, unless that is a bare Bundle."""

    inputs = Whole(dict, _ASSESS_FORMS, load_default=None)
    bundle = Whole(dict, _ASSESS_FORMS, load_default=None)
    banner = Whole(
        bool,
        "banner must be true or false.",
        load_default=False,
        metadata={"description": "True adds `patient`: the current name and number of the chart's patient."},
    )

    @validates_schema
    def require_either(self, body: dict[str, Any], **kwargs: Any) -> None:
        if body["inputs"] is None and body["bundle"] is None:
            raise ValidationError(_ASSESS_FORMS, "inputs")


class AssessQuery(_QueryOfModels):
    as_of = fields.String(
        metadata={
            "description": "The last day that counts: YYYY-MM-DD, or `last` for the chart's latest event."
        }
    )
    complete = fields.Boolean(
        truthy={"true"},
        falsy={"false"},
        load_default=False,
        error_messages={"invalid": "complete must be true or false."},
        metadata={"description": "True if the Bundle is the whole chart, so that what it lacks is absent."},
    )


class _CdsHooksSchema(Schema):
    class Meta:
        unknown = EXCLUDE  # the standard lets an EHR send more than a service reads


class HookContext(_CdsHooksSchema):
    user_id = fields.String(
        data_key="userId",
        required=True,
        validate=validate.Regexp(
            # Python and JSON Schema differ on what \s matches.
            r"^(https?://[^\x00-\x20]+/)?[A-Z][A-Za-z]+/[^/\x00-\x20]+$",
            error="Write a type and an id, such as Practitioner/123.",
        ),
    )
    patient_id = fields.String(
        data_key="patientId", required=True, validate=validate.Length(1, limits.ID_CHARACTERS)
    )


class FhirAuthorization(_CdsHooksSchema):
    access_token = fields.String(required=True)
    scope = fields.String(load_default=None)


class HookCall(_CdsHooksSchema):
    hook = fields.String(required=True, validate=validate.OneOf(["patient-view"]))
    context = fields.Nested(HookContext, required=True)
    fhir_server = fields.String(data_key="fhirServer", load_default=None)
    fhir_authorization = fields.Nested(FhirAuthorization, data_key="fhirAuthorization", load_default=None)
    prefetch = Whole(dict, "Not an object.", load_default=None)


class ReasonCoding(_CdsHooksSchema):
    code = fields.String(load_default=None)


class OverrideReason(_CdsHooksSchema):
    reason = fields.Nested(ReasonCoding, load_default=None)


def _first_suggestions(items: Any) -> Any:
    """A card has one suggestion at most, so a long list is not worth the time to load."""
    return items[:10] if isinstance(items, list) else items


class AcceptedSuggestion(_CdsHooksSchema):
    id = fields.String(load_default=None)


class CardFeedback(_CdsHooksSchema):
    card = fields.String(required=True)
    outcome = fields.String(required=True, validate=validate.OneOf(["accepted", "overridden"]))
    override_reason = fields.Nested(OverrideReason, data_key="overrideReason", load_default=None)
    # Epic's guide spells it so.
    override_reasons = fields.Nested(OverrideReason, data_key="overrideReasons", load_default=None)
    accepted_suggestions = fields.List(
        fields.Nested(AcceptedSuggestion),
        data_key="acceptedSuggestions",
        load_default=None,
        pre_load=_first_suggestions,
    )
    outcome_timestamp = fields.String(data_key="outcomeTimestamp", load_default=None)


def _refuse_if_too_many(items: Any) -> Any:
    """A validator would run only after every item had been loaded."""
    if isinstance(items, list) and len(items) > limits.FEEDBACK_ITEMS:
        raise ValidationError(f"Send feedback on at most {limits.FEEDBACK_ITEMS:,} cards at a time.")
    return items


class Feedback(_CdsHooksSchema):
    feedback = fields.List(
        fields.Nested(CardFeedback),
        required=True,
        pre_load=_refuse_if_too_many,
        metadata={"maxItems": limits.FEEDBACK_ITEMS},
    )


def check_body(schema: Schema, document: Any) -> tuple[dict[str, Any], list[InputError]]:
    """The valid members of one of our own bodies, and an error for each unknown, repeated or invalid one."""
    if not isinstance(document, dict):
        document = {}  # the schema's errors then say what a body must hold
    # Named here and not by marshmallow, which would repeat a million of them.
    unknown = [echoed(name) for name in document if name not in schema.fields][:MOST_UNKNOWN_NAMES]
    errors: list[InputError] = []
    for name in unknown:
        message = f"{name} is not a field here. The fields are {', '.join(sorted(schema.fields))}."
        errors.append({"input": name, "message": message})
    errors += repeated_key_errors(document)
    try:
        return schema.load(document, unknown=EXCLUDE), errors
    except ValidationError as error:
        return dict(error.valid_data or {}), errors + _flattened(error.normalized_messages())


def load_body(schema: Schema, document: Any) -> dict[str, Any]:
    """The members of one of our own bodies, or else a 422."""
    members, errors = check_body(schema, document)
    if errors:
        raise refusal("invalid", errors)
    return members


def load_query(schema: Schema, query: Mapping[str, str]) -> dict[str, Any]:
    """A query's parameters, or else a 422."""
    try:
        return schema.load(query)
    except ValidationError as error:
        raise refusal("invalid", _flattened(error.normalized_messages())) from error


def load_cds_hooks(schema: Schema, document: Any) -> dict[str, Any]:
    """The members of a body that CDS Hooks defines, or else a 400."""
    try:
        return schema.load(document)
    except ValidationError as error:
        first = _flattened(error.normalized_messages())[0]
        raise not_cds_hooks(f"{first['input'] or 'the body'}: {first['message']}") from error


def not_cds_hooks(reason: str) -> Problem:
    """The problem for a body that CDS Hooks does not define."""
    return Problem("malformed", f"The body is not what CDS Hooks 2.0 sends here: {reason}")


def _flattened(messages: Any, path: tuple[str, ...] = ()) -> list[InputError]:
    """marshmallow's nested messages as a list, with names such as `context.patientId`."""
    if not isinstance(messages, dict):
        message = messages if isinstance(messages, str) else messages[0]
        return [{"input": ".".join(path), "message": message}]
    errors = []
    for name, inner in messages.items():
        errors += _flattened(inner, path if name == "_schema" else (*path, str(name)))
    return errors
