"""The draft referral that a card offers. It is an order only once a clinician has signed it in the EHR."""

import uuid
from typing import Any, NamedTuple

from dementia_risk.assessment.assessment import Assessment

# Charts are read for this name, so the order silences the card once it is signed.
_NAME = "Referral to memory service"


class ReferralCodes(NamedTuple):
    """How the site's order catalogue codes the referral. Each is `system|code`, or empty."""

    code: str = ""
    category: str = ""


def suggestion_id(card_id: uuid.UUID) -> str:
    """The uuid of a card's referral. Any worker can work it out again when feedback arrives."""
    return str(uuid.uuid5(card_id, "referral"))


def referral_suggestion(assessment: Assessment, card_id: uuid.UUID, codes: ReferralCodes) -> dict[str, Any]:
    """A CDS Hooks suggestion that creates a draft ServiceRequest for the assessed patient."""
    request: dict[str, Any] = {
        "resourceType": "ServiceRequest",
        "status": "draft",
        "intent": "proposal",
        "code": {"text": _NAME},
        "subject": {"reference": assessment.patient},
        # In `reasonCode` these words would read as a new finding once the order is in the chart.
        "note": [{"text": found["text"]} for found in assessment.summary["findings"]],
    }
    if codes.code:
        request["code"]["coding"] = [_coding(codes.code)]
    if codes.category:
        request["category"] = [{"coding": [_coding(codes.category)]}]
    label = "Draft a referral to a memory service"
    return {
        "label": label,
        "uuid": suggestion_id(card_id),
        "actions": [{"type": "create", "description": label, "resource": request}],
    }


def _coding(token: str) -> dict[str, str]:
    system, _, code = token.partition("|")
    return {"system": system, "code": code}
