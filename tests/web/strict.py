"""Checks of what the service emits against the standards' own rules."""

import uuid

from fhir.resources.R4B import get_fhir_model_class


def assert_nothing_empty(value):
    assert value not in (None, "", [], {})
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        assert_nothing_empty(member)


def assert_fhir(resource):
    """fhir.resources, then what it lets through."""
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    assert_nothing_empty(resource)
    for each in [resource, *(entry["resource"] for entry in resource.get("entry", ()))]:
        if each["resourceType"] == "RiskAssessment":
            assert each["status"] == "final"
            assert 0 <= each["prediction"][0]["probabilityDecimal"] <= 100
        for issue in each.get("issue", ()):
            assert issue["severity"] in ("fatal", "error", "warning", "information")


def assert_card(card):
    assert_nothing_empty(card)
    uuid.UUID(card["uuid"])
    assert len(card["summary"]) < 140
    assert card["indicator"] in ("info", "warning", "critical")
    assert card["source"]["label"]
    assert all(reason["display"] for reason in card["overrideReasons"])
