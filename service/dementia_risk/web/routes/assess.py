"""The routes that assess one patient with every model: /v1/assess, and FHIR's $assess."""

from collections.abc import Iterable, Sequence
from typing import Any, NotRequired, TypedDict

import msgspec
from flask import Blueprint, Response, g, request
from werkzeug.datastructures import MultiDict

from dementia_risk.assessment.assessment import Assessment, Assessments, known_names
from dementia_risk.assessment.handout import Handout, handout_for
from dementia_risk.assessment.summary import Summary
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError
from dementia_risk.model.model import Model
from dementia_risk.model.record_schema import unknown_name_errors
from dementia_risk.model.result import Citation, Result
from dementia_risk.model.sequence.events import AS_OF
from dementia_risk.outputs.risk_assessment import result_bundle
from dementia_risk.records.assessment import assess_one
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.entries import ANSWERS, Entries
from dementia_risk.records.fhir.banner import Banner, banner
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.timeline import Timeline
from dementia_risk.web import bodies, limits, metrics, schemas
from dementia_risk.web.capacity import slow
from dementia_risk.web.form import Guidance, guidance
from dementia_risk.web.problems import Problem, invalid, refusal
from dementia_risk.web.responses import FHIR_JSON, json_response
from dementia_risk.web.routes.records import repeated_input_errors
from dementia_risk.web.service import current_service

blueprint = Blueprint("assess", __name__)

_PATIENT = schemas.Patient()
_QUERY = schemas.AssessQuery()


class Assessed(TypedDict):
    summary: Summary
    results: list[Result]
    advice: list[str]
    # The same answer in the patient's words, where a page for the patient is fitting.
    handout: NotRequired[Handout]
    # What a chart gave for the `patient_inputs` of /v1/models.
    chart: NotRequired[Citation]
    form: Guidance
    # Who the chart is about, if `banner` asked for it.
    patient: NotRequired[Banner]


class _Outline(msgspec.Struct, rename="camel"):
    """A body's kind, found without building the Bundle, which the chart reader takes as bytes."""

    resource_type: Any = None
    bundle: msgspec.Raw = msgspec.Raw()


class _Parameter(msgspec.Struct, rename="camel"):
    name: str
    resource: msgspec.Raw = msgspec.Raw()
    value_string: str | None = None
    value_date: str | None = None
    value_boolean: bool | None = None


class _Parameters(msgspec.Struct):
    parameter: list[_Parameter]


@blueprint.post("/v1/assess")
@slow()
def assess_patient() -> Response:
    """Takes inputs, a Bundle or both, and gives the summary, the advice and each model's result."""
    body = bodies.read_json(limits.UPLOAD_BYTES)
    models, as_of, complete = _options()
    inputs, bundle, wants_banner = _inputs_and_bundle(body)
    timeline = (
        None if bundle is None else read_chart([bundle], complete=complete, keep_codes=needs_codes(models))
    )
    answer = assess_entries(models, timeline, as_of, inputs)
    if timeline and wants_banner:
        answer["patient"] = banner([bundle], timeline.id)
    return json_response(answer)


def assess_entries(
    models: list[Model], timeline: Timeline | None, as_of: str | None, inputs: dict[str, Any]
) -> Assessed:
    """The answer of /v1/assess for a chart that is already read, and the inputs that override it."""
    loaded = list(current_service().models.values())
    # Here the day is a query parameter, and the same for every model.
    names = {name: None for name in [*known_names(loaded), *ANSWERS] if name != AS_OF}
    errors = unknown_name_errors(inputs, names)
    errors += repeated_input_errors(inputs, loaded)
    known = known_names(models)
    wanted = {name: value for name, value in inputs.items() if name in known}
    entries = Entries(wanted | {name: inputs[name] for name in ANSWERS if name in inputs})
    assessments = _assessments(models, timeline, as_of, entries)
    assessment = _counted(assessments, timeline)
    # A value that nothing could use is the caller's mistake, and not a finding about the patient.
    used = [name for name in [*wanted, *entries.implied] if name in known]
    refused = list(dict.fromkeys(assessments.refused_everywhere(used) + entries.errors))
    errors += [{"input": str(found.input), "message": found.message} for found in refused]
    if errors:
        findings = [found.shown() for found in refused]
        raise refusal("invalid", errors, advice=assessment.advice, findings=findings)
    answer = answer_for(models, assessment, entries)
    if assessments.citations:
        answer["chart"] = assessments.citations[0]
    return answer


def answer_for(models: Sequence[Model], assessment: Assessment, entries: Entries) -> Assessed:
    """One patient's assessment, with what a form and a handout show of it."""
    answer = Assessed(
        summary=assessment.summary,
        results=assessment.results,
        advice=assessment.advice,
        form=guidance(models, assessment, entries),
    )
    if handout := handout_for(assessment):
        answer["handout"] = handout
    return answer


@blueprint.post("/fhir/RiskAssessment/$assess")
@slow()
def assess_operation() -> Response:
    """Takes a chart, and gives a Bundle with an entry for each model."""
    body = bodies.read_json(limits.UPLOAD_BYTES)
    kind = _outline(body).resource_type
    given: list[tuple[str, str]] = []
    if kind == "Parameters":
        body, given = _unwrap(body)
        kind = _outline(body).resource_type
    models, as_of, complete = _options(given)
    if kind is None:
        bodies.parse(body)  # says what is wrong with a body that is not even JSON
    if kind != "Bundle":
        raise Problem("invalid", "The body must be a FHIR R4 Bundle that holds one patient's chart.")
    assessment = assess_and_count(
        models, read_chart([body], complete=complete, keep_codes=needs_codes(models)), as_of
    )
    return json_response(result_bundle(models, assessment), FHIR_JSON)


def assess_and_count(models: list[Model], timeline: Timeline, as_of: str | None = None) -> Assessment:
    """Assesses a chart, for the answer and for the metrics."""
    return _counted(_assessments(models, timeline, as_of, Entries({})), timeline)


def _assessments(
    models: list[Model], timeline: Timeline | None, as_of: str | None, entries: Entries
) -> Assessments:
    try:
        day = parse_as_of(as_of)
    except DataError as error:
        raise invalid("as_of", str(error)) from error
    g.models_used = models
    g.inputs_given = entries.names  # for the audit file
    return assess_one(models, timeline, day, entries)


def _counted(assessments: Assessments, timeline: Timeline | None) -> Assessment:
    (assessment,) = assessments.in_full([timeline.reference if timeline else None])
    for answers in assessments.answers:
        metrics.count_answers(answers)
    metrics.count_summary(assessment.summary)
    g.assessment = assessment  # for the audit file
    return assessment


def _unwrap(body: bytes) -> tuple[bytes, list[tuple[str, str]]]:
    """The chart in a Parameters resource, and the other parameters as a query would give them."""
    try:
        parameters = msgspec.json.decode(body, type=_Parameters).parameter
    except ValueError as error:
        raise invalid("parameter", f"The Parameters resource is malformed: {error}.") from error
    charts = [bytes(each.resource) for each in parameters if each.name == "chart"]
    if len(charts) != 1 or not charts[0]:
        raise invalid("chart", "Parameters must hold one `chart`, with the Bundle as its `resource`.")
    return charts[0], [
        (each.name, each.value_string or each.value_date or str(each.value_boolean).lower())
        for each in parameters
        if each.name != "chart"
    ]


def _options(given: Iterable[tuple[str, str]] = ()) -> tuple[list[Model], str | None, bool]:
    """The models, `as_of` and `complete`, from the query and any parameters `given` in the body."""
    service = current_service()
    query = schemas.load_query(_QUERY, MultiDict([*request.args.items(multi=True), *given]))
    models = service.models_named(query.get("model", "")) or list(service.models.values())
    return models, query.get("as_of"), query["complete"]


def _outline(body: bytes) -> _Outline:
    try:
        return msgspec.json.decode(body, type=_Outline)
    except ValueError:
        return _Outline()


def _inputs_and_bundle(body: bytes) -> tuple[dict[str, Any], Any, bool]:
    """The inputs, the chart, and whether its banner is wanted."""
    outline = _outline(body)
    if outline.resource_type:
        return {}, body, False
    # The strict parser is for what the caller typed. A large chart would slow it, and is cut out.
    chart = bytes(outline.bundle)
    if len(chart) > limits.INLINE_BYTES and chart.startswith(b"{"):
        body = body.replace(chart, b"{}", 1)
    else:
        chart = b""
    patient = schemas.load_body(_PATIENT, bodies.parse(body))
    inputs = {} if patient["inputs"] is None else patient["inputs"]
    return inputs, chart or patient["bundle"], patient["banner"]
