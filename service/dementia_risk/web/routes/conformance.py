"""What the service tells FHIR clients of itself: its CapabilityStatement, and the definition of $assess."""

from flask import Blueprint, Response
from marshmallow import fields

from dementia_risk.outputs.canonical import canonical
from dementia_risk.web.responses import FHIR_JSON, json_response
from dementia_risk.web.schemas import AssessQuery
from dementia_risk.web.service import current_service

blueprint = Blueprint("conformance", __name__)


@blueprint.get("/fhir/metadata")
def capabilities() -> Response:
    """The CapabilityStatement."""
    operation = {"name": "assess", "definition": canonical("OperationDefinition/assess")}
    statement = {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": current_service().loaded_on.isoformat(),
        "kind": "instance",
        "implementation": {"description": "Dementia Risk: decision support for clinicians, not a diagnosis."},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [{"mode": "server", "resource": [{"type": "RiskAssessment", "operation": [operation]}]}],
    }
    return json_response(statement, FHIR_JSON)


@blueprint.get("/fhir/OperationDefinition/assess")
def operation_definition() -> Response:
    """The OperationDefinition of $assess."""
    query = []
    for name, field in AssessQuery().fields.items():
        kind = "boolean" if isinstance(field, fields.Boolean) else "string"
        query.append((name, "in", 0, kind, field.metadata["description"]))
    parameters = [
        ("chart", "in", 1, "Bundle", "One patient's chart, which may also be posted as the whole body."),
        *query,
        ("return", "out", 1, "Bundle", "A RiskAssessment or an OperationOutcome for each model."),
    ]
    definition = {
        "resourceType": "OperationDefinition",
        "id": "assess",
        "url": canonical("OperationDefinition/assess"),
        "name": "Assess",
        "status": "active",
        "kind": "operation",
        "affectsState": False,
        "code": "assess",
        "resource": ["RiskAssessment"],
        "system": False,
        "type": True,
        "instance": False,
        "parameter": [
            {"name": name, "use": use, "min": least, "max": "1", "type": kind, "documentation": text}
            for name, use, least, kind, text in parameters
        ],
    }
    return json_response(definition, FHIR_JSON)
