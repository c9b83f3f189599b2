"""The OpenAPI 3.1 description, from the marshmallow schemas of requests and the types of answers.

`python -m dementia_risk.web.openapi > openapi.yaml` writes the one for the bundled models.
"""

import json
from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any

import msgspec
import yaml
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema, fields

from dementia_risk.assessment.assessment import every_check
from dementia_risk.clinical.inputs import ANY_NUMBER, Input
from dementia_risk.model.catalog import open_models
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.model import Model
from dementia_risk.model.record_schema import InputField, RecordSchema
from dementia_risk.model.sequence.events import AS_OF, EVENTS, MOST_EVENTS, CodedEvent
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.web import schemas
from dementia_risk.web.form import Layout
from dementia_risk.web.problems import ProblemDetails
from dementia_risk.web.responses import CSV, EXCEL, FHIR_JSON, JSON, PROBLEM_JSON
from dementia_risk.web.routes.assess import Assessed
from dementia_risk.web.routes.cds_hooks import SERVICE_ID
from dementia_risk.web.routes.records import RecordResult
from dementia_risk.web.routes.table_rows import OpenedRow
from dementia_risk.web.routes.uploads import ProposedMatch
from dementia_risk.web.table_request import FORM

Json = dict[str, Any]

_TEXT = {"type": "string"}
_FILE = {"type": "string", "format": "binary"}
_TABLE_FORM = {
    "type": "object",
    "properties": {
        "file": _FILE,
        "columns": _TEXT | {"description": "A column file, as YAML or JSON."},
        "corrections": _TEXT | {"description": 'JSON, such as [{"row": 2, "input": "mmse", "text": "22"}].'},
    },
    "required": ["file"],
    "additionalProperties": False,
}
_TABLE = {CSV: _TEXT, EXCEL: _FILE, "application/octet-stream": _FILE, FORM: _TABLE_FORM}
_REFUSALS = {
    400: "The body is not JSON or a whole form, is nested too deep, or is not a hook call.",
    401: "No valid key or token.",
    404: "No such model.",
    408: "The body arrived too slowly.",
    412: "The chart was not prefetched whole and could not be fetched.",
    413: "The body is over a limit.",
    415: "The body is compressed, or is multipart but not a form.",
    422: "No number can be given: `code` is `invalid`, `ineligible` or `insufficient_data`.",
    503: "The service is at its limit. Try again after Retry-After.",
}
_OF_ANY_BODY = (400, 408, 413, 415)


def as_yaml(models: Collection[Model]) -> str:
    """The description of a service that has these models, as YAML."""
    # Through JSON, which leaves no shared objects for YAML to write as anchors.
    return yaml.safe_dump(
        json.loads(json.dumps(describe(models))), sort_keys=False, allow_unicode=True, width=110
    )


def describe(models: Collection[Model]) -> Json:
    """The description of a service that has these models."""
    plugin = MarshmallowPlugin()
    spec = APISpec(
        title="Dementia Risk",
        version=version("dementia-risk"),
        openapi_version="3.1.0",
        plugins=[plugin],
        info={"description": "Calibrated, explained dementia risk. Decision support, not a diagnosis."},
        security=[{"bearer": []}, {}],
    )
    converter: Any = plugin.converter
    converter.add_attribute_function(_describe_own_field)

    needed = "An API key or a token. Needed once the site has configured any."
    spec.components.security_scheme("bearer", {"type": "http", "scheme": "bearer", "description": needed})
    for code, text in _REFUSALS.items():
        content = _content({PROBLEM_JSON: _ref("ProblemDetails")})
        spec.components.response(str(code), {"description": text, "content": content})

    spec.components.schema("Inputs", _any_inputs(converter, models))
    for model in models:
        spec.components.schema(f"Inputs-{model.manifest.id}", _model_inputs(converter, model))
    paths = _model_paths(models) | _table_paths() | _chart_paths() | _hook_paths() | _status_paths()
    for path, operations in paths.items():
        spec.path(path, operations=operations)

    # Added last, since apispec would take the `items: false` of a tuple for the name of a schema.
    types = [RecordResult, Assessed, OpenedRow, ProposedMatch, ProblemDetails, Manifest, CodedEvent]
    types.append(Layout)
    _, of_types = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    document = spec.to_dict()
    document["components"]["schemas"] |= of_types
    return document


def _describe_own_field(converter: Any, field: fields.Field[Any], **kwargs: Any) -> Json:
    """What apispec cannot know of the fields that are ours."""
    if isinstance(field, InputField):
        return _input(field.rule)
    if isinstance(field, schemas.RecordId):
        return {"type": ["string", "integer", "null"]}
    if isinstance(field, schemas.Whole):
        kinds: dict[type, Json] = {list: {"type": "array", "items": {}}, bool: {"type": "boolean"}}
        described = kinds.get(field.kind, {"type": "object"})
        return _or_null(described) if field.allow_none else described
    return {}


def _model_inputs(converter: Any, model: Model) -> Json:
    rules = model.checks.rules
    members = converter.schema2jsonschema(RecordSchema(rules).schema)["properties"]
    required = [rule.name for rule in rules if not rule.optional]
    if model.checks.coded_domains:
        as_of = schemas.AssessQuery().fields[AS_OF].metadata
        members |= {EVENTS: _timeline(), AS_OF: _or_null(_TEXT) | dict(as_of)}
        required.append(EVENTS)
    return _closed(members, required)


def _any_inputs(converter: Any, models: Collection[Model]) -> Json:
    """For /v1/assess, where no input is required and no one model's range applies."""
    rules = [
        msgspec.structs.replace(rule, optional=True, supported=None)
        for checks in every_check(list(models))
        for rule in checks.rules
    ]
    members = converter.schema2jsonschema(RecordSchema(rules).schema)["properties"]
    if needs_codes(models):
        members[EVENTS] = _or_null(_timeline())
    return _closed(members, [])


def _model_paths(models: Collection[Model]) -> Json:
    ids = [model.manifest.id for model in models]
    by_id = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string", "enum": ids}}]
    result = {JSON: _ref("RecordResult")}
    of_a_file = {"match": _ref("TableMatch"), "ignored_columns": _list(_TEXT)}
    results = _closed({"results": _list(_ref("RecordResult")), **of_a_file}, ["results"])
    paths = {
        "/v1/models": _get(
            "listModels",
            "List the models.",
            {
                JSON: _closed(
                    {
                        "models": _list(_ref("Manifest")),
                        "patient_inputs": _list(_ref("Input")),
                        "form": _ref("Layout"),
                    }
                )
            },
        ),
        "/v1/models/{id}": _get("getModel", "Get a model's manifest.", {JSON: _ref("Manifest")}, by_id),
        "/v1/models/{id}/report": _get("getReport", "Get a model's report.", {"text/html": _TEXT}, by_id),
        "/v1/models/{id}/score": _post("score", "Score one record.", {JSON: schemas.Record}, result, by_id),
        "/v1/models/{id}/batch": _post(
            "scoreBatch",
            "Score records or a file. Each row gets its own status; a file's answer follows Accept.",
            {JSON: schemas.Batch, **_TABLE},
            {JSON: results, CSV: _TEXT, EXCEL: _FILE},
            [*by_id, {"in": "query", "schema": schemas.BatchQuery}],
        ),
    }
    for model in models:
        name, title = model.manifest.id, model.manifest.title
        record = {JSON: _with_inputs(schemas.Record, _ref(f"Inputs-{name}"))}
        paths[f"/v1/models/{name}/score"] = _post(
            f"score-{name}", f"Score one record: {title}.", record, result
        )
    return paths


def _table_paths() -> Json:
    query = [{"in": "query", "schema": schemas.TableQuery}]
    assessed = {
        "row_count": {"type": "integer"},
        "match": _ref("TableMatch"),
        "models": {"type": "object", "additionalProperties": _TEXT},
        "rows": _list(_ref("AssessedRow")),
    }
    return {
        "/v1/tables/match": _post(
            "matchTable",
            "Propose a table's sheet, id and columns.",
            _TABLE,
            {JSON: _ref("ProposedMatch")},
            query,
        ),
        "/v1/tables/assess": _post(
            "assessTable",
            "Assess each patient of a table with every model. The answer follows Accept.",
            _TABLE,
            {CSV: _TEXT, EXCEL: _FILE, JSON: _closed(assessed)},
            query,
        ),
        "/v1/tables/row": _post(
            "assessTableRow",
            "Assess one patient of a table in full, as the whole table has them.",
            _TABLE,
            {JSON: _ref("OpenedRow")},
            [{"in": "query", "schema": schemas.RowQuery}],
        ),
    }


def _chart_paths() -> Json:
    query = [{"in": "query", "schema": schemas.AssessQuery}]
    bundle = _resource("Bundle")
    wrapped = _with_inputs(schemas.Patient, {"anyOf": [_ref("Inputs"), {"type": "null"}]})
    fhir_paths = {
        "/fhir/RiskAssessment/$assess": _post(
            "assessFhir",
            "Assess a chart, in FHIR.",
            {FHIR_JSON: {"anyOf": [bundle, _resource("Parameters")]}},
            {FHIR_JSON: bundle},
            query,
        ),
        "/fhir/metadata": _get("getCapabilities", "Describe the FHIR API.", _fhir("CapabilityStatement")),
        "/fhir/OperationDefinition/assess": _get(
            "getOperation", "Describe $assess.", _fhir("OperationDefinition")
        ),
    }
    for operations in fhir_paths.values():
        for operation in operations.values():
            refusal = {"description": "Refused.", "content": _content(_fhir("OperationOutcome"))}
            operation["responses"] = {"200": operation["responses"]["200"], "4XX": refusal, "503": refusal}
    summary = "Assess one patient with every model, from a chart, inputs or both."
    bodies = {JSON: {"anyOf": [bundle, wrapped]}, FHIR_JSON: bundle}
    return {"/v1/assess": _post("assess", summary, bodies, {JSON: _ref("Assessed")}, query), **fhir_paths}


def _hook_paths() -> Json:
    hook = f"/cds-services/{SERVICE_ID}"
    objects = _list({"type": "object"})
    cards = {JSON: _closed({"cards": objects | {"maxItems": 1}})}
    return {
        "/cds-services": _get("discover", "CDS Hooks 2.0 discovery.", {JSON: _closed({"services": objects})}),
        hook: _post(
            "patientView", "The patient-view hook.", {JSON: schemas.HookCall}, cards, refusals=(412, 422)
        ),
        f"{hook}/feedback": _post(
            "sendFeedback",
            "Say what became of cards.",
            {JSON: schemas.Feedback},
            {JSON: _closed({})},
            refusals=(),
        ),
    }


def _status_paths() -> Json:
    state = {JSON: _closed({"status": _TEXT})}
    return {
        "/healthz": _get("alive", "Is the service alive?", state, security=[]),
        "/readyz": _get("ready", "Is the service ready?", state, security=[]),
        "/metrics": _get("getMetrics", "Prometheus metrics.", {"text/plain": _TEXT}),
        "/openapi.yaml": _get(
            "getOpenApi", "This document, for the loaded models.", {"application/yaml": {}}
        ),
    }


def _get(name: str, summary: str, answer: Json, parameters: list[Json] | None = None, **more: Any) -> Json:
    return {"get": _operation(name, summary, answer, parameters, ()) | more}


def _post(
    name: str,
    summary: str,
    body: Json,
    answer: Json,
    parameters: list[Json] | None = None,
    refusals: tuple[int, ...] = (422,),
) -> Json:
    operation = _operation(name, summary, answer, parameters, (*_OF_ANY_BODY, *refusals))
    return {"post": operation | {"requestBody": {"required": True, "content": _content(body)}}}


def _operation(
    name: str, summary: str, answer: Json, parameters: list[Json] | None, refusals: tuple[int, ...]
) -> Json:
    codes = sorted({401, 503, *refusals, *([404] if parameters else [])})
    responses = {"200": {"description": "The answer.", "content": _content(answer)}}
    responses |= {str(code): {"$ref": f"#/components/responses/{code}"} for code in codes}
    listed = {"parameters": parameters} if parameters else {}
    return {"operationId": name, "summary": summary, **listed, "responses": responses}


def _input(rule: Input) -> Json:
    kind = "string" if rule.type == "category" else rule.type
    null = [None] if rule.optional else []
    schema: Json = {"title": rule.label, "type": [kind, "null"] if null else kind}
    if rule.values:
        schema["enum"] = [*rule.values, *null]
    if rule.is_numeric:
        schema["minimum"], schema["maximum"] = rule.valid or ANY_NUMBER
    supported = rule.supported and f"Scored from {rule.describe_range(rule.supported)}."
    notes = " ".join(filter(None, [rule.unit and f"In {rule.unit}.", rule.help, supported]))
    return schema | ({"description": notes} if notes else {})


def _timeline() -> Json:
    return _list(_ref("CodedEvent")) | {"maxItems": MOST_EVENTS}


def _with_inputs(body: type[Schema], inputs: Json) -> Json:
    """A body whose `inputs` are spelt out."""
    return {"allOf": [body, {"properties": {"inputs": inputs}}]}


def _closed(properties: Json, required: list[str] | None = None) -> Json:
    """An object of just these members. By default all are required."""
    required = list(properties) if required is None else required
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _resource(kind: str) -> Json:
    return {"type": "object", "properties": {"resourceType": {"const": kind}}, "required": ["resourceType"]}


def _fhir(kind: str) -> Json:
    return {FHIR_JSON: _resource(kind)}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(by_type: Mapping[str, Any]) -> Json:
    return {media_type: {"schema": schema} for media_type, schema in by_type.items()}


if __name__ == "__main__":
    print(as_yaml(open_models().values()), end="")
