"""What the service tells FHIR clients of itself: its CapabilityStatement, and the definition of $assess."""

from flask import Blueprint

from dementia_risk.outputs.risk_assessment import CANONICAL
from dementia_risk.web.exchange import FHIR_JSON, Exchange, Reply, encode, reply
from dementia_risk.web.routes.assess import PARAMETERS

blueprint = Blueprint("conformance", __name__)


@blueprint.get("/fhir/metadata")
def capabilities(exchange: Exchange) -> Reply:
    operation = {"name": "assess", "definition": f"{CANONICAL}/OperationDefinition/assess"}
    statement = {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": exchange.service.loaded_on.isoformat(),
        "kind": "instance",
        "implementation": {"description": "Dementia Risk: decision support for clinicians, not a diagnosis."},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [{"mode": "server", "resource": [{"type": "RiskAssessment", "operation": [operation]}]}],
    }
    return reply(encode(statement), FHIR_JSON)


@blueprint.get("/fhir/OperationDefinition/assess")
def operation_definition(exchange: Exchange) -> Reply:
    parameters = [
        ("chart", "in", 1, "Bundle", "One patient's chart, which may also be posted as the whole body."),
        *((name, "in", 0, kind, text) for name, (kind, text) in PARAMETERS.items()),
        ("return", "out", 1, "Bundle", "A RiskAssessment or an OperationOutcome for each model."),
    ]
    definition = {
        "resourceType": "OperationDefinition",
        "id": "assess",
        "url": f"{CANONICAL}/OperationDefinition/assess",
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
    return reply(encode(definition), FHIR_JSON)
