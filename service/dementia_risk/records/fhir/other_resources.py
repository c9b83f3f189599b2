"""The FHIR resources that hold no diagnosis, medicine or measurement, but may still speak of dementia.

Each lists the fields that are searched for words and codes. They take any shape, so none is ever malformed.
"""

from typing import Any

from dementia_risk.records.fhir.elements import Element, Resource


class Other(Resource, frozen=True):
    """Whom a resource is about and when, under each name that FHIR gives to those."""

    subject: Any = None
    patient: Any = None
    participant: Any = None
    encounter: Any = None
    date: Any = None
    effective_date_time: Any = None
    authored: Any = None
    recorded_date: Any = None
    issued: Any = None
    sent: Any = None
    start: Any = None
    period: Any = None
    billable_period: Any = None
    created: Any = None


class AllergyIntolerance(Other, frozen=True):
    code: Any = None
    note: Any = None


class Appointment(Other, frozen=True):
    service_type: Any = None
    specialty: Any = None
    reason_code: Any = None
    reason_reference: Any = None
    description: Any = None
    comment: Any = None


class CarePlan(Other, frozen=True):
    category: Any = None
    title: Any = None
    description: Any = None
    addresses: Any = None
    activity: Any = None
    contained: Any = None
    note: Any = None
    text: Any = None


class CareTeam(Other, frozen=True):
    name: Any = None
    reason_code: Any = None
    note: Any = None


class ClaimItem(Element, frozen=True):
    product_or_service: Any = None
    location_codeable_concept: Any = None


class Claim(Other, frozen=True):
    diagnosis: Any = None
    # Most of a claim is about money, and is skipped unread.
    item: tuple[ClaimItem, ...] | ClaimItem | None = None


class ExplanationOfBenefit(Claim, frozen=True):
    pass


class ClinicalImpression(Other, frozen=True):
    description: Any = None
    summary: Any = None
    problem: Any = None
    finding: Any = None
    note: Any = None


class Communication(Other, frozen=True):
    topic: Any = None
    reason_code: Any = None
    payload: Any = None
    note: Any = None


class Composition(Other, frozen=True):
    title: Any = None
    section: Any = None


class DiagnosticReport(Other, frozen=True):
    code: Any = None
    result: Any = None
    conclusion: Any = None
    conclusion_code: Any = None
    presented_form: Any = None


class DocumentReference(Other, frozen=True):
    type: Any = None
    description: Any = None
    content: Any = None


class EpisodeOfCare(Other, frozen=True):
    type: Any = None
    diagnosis: Any = None


class Goal(Other, frozen=True):
    description: Any = None
    addresses: Any = None
    note: Any = None


class List(Other, frozen=True):
    code: Any = None
    title: Any = None
    extension: Any = None
    empty_reason: Any = None
    note: Any = None


class QuestionnaireResponse(Other, frozen=True, rename={"questionnaire_name": "_questionnaire"}):
    questionnaire: Any = None
    questionnaire_name: Any = None
    item: Any = None


AnyOther = (
    AllergyIntolerance | Appointment | CarePlan | CareTeam | Claim | ClinicalImpression | Communication
    | Composition | DiagnosticReport | DocumentReference | EpisodeOfCare | ExplanationOfBenefit | Goal | List
    | QuestionnaireResponse
)  # fmt: skip
