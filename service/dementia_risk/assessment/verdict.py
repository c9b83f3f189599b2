"""Decides, from a patient's findings, whether one model may give a number, and what is said beside it."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from dementia_risk.clinical.findings import ADVICE, SIGNS, Effect, Finding, finding
from dementia_risk.model.manifest import Exclusion
from dementia_risk.model.model import Model
from dementia_risk.model.result import Status

_CONSIDER = "Consider diagnostic assessment for cognitive impairment, whatever the predicted risk."
_NO_COMFORT = ADVICE | {Effect.DEMENTIA, Effect.MISLEADS, Effect.SUSPECT}


class Verdict(NamedTuple):
    status: Status
    advice: list[str]
    # Why there is no number.
    errors: list[Finding]
    warnings: list[Finding]
    # The optional predictors that were not given.
    missing: list[str]
    # Whether a small risk may be called low.
    may_reassure: bool


@lru_cache(maxsize=1024)
def verdict_of(model: Model, reported: tuple[Finding, ...]) -> Verdict:
    """`reported` holds what the source and the checks found, for this model and about the patient."""
    findings = standing(reported)
    status, errors = _status(model, findings)
    if status == "scored":
        warnings = [*model.cautions, *having(findings, Effect.WARNING)]
    else:
        warnings = [caution for caution in model.cautions if caution.code == "simulated_data"]
        warnings += [found for found in findings if found.code == "repeated_id"]
    return Verdict(
        status,
        advice_from(findings),
        errors,
        warnings,
        [str(found.input) for found in having(findings, Effect.OMITTED)],
        may_reassure=not having(findings, *_NO_COMFORT),
    )


def standing(reported: Sequence[Finding]) -> list[Finding]:
    """The findings once each, less those that a graver one makes pointless."""
    findings = list(dict.fromkeys(reported))
    if deaths := having(findings, Effect.DECEASED):
        repeats = [found for found in findings if found.code == "repeated_id"]
        return [*deaths, *having(findings, Effect.INVALID), *repeats]
    if having(findings, Effect.DEMENTIA):
        return [found for found in findings if found.effect is not Effect.DEMENTIA_MEDICINE]
    return findings


def having(findings: Iterable[Finding], *effects: Effect) -> list[Finding]:
    """The findings that have one of these effects, in their order."""
    return [found for found in findings if found.effect in effects]


def joined_messages(findings: Iterable[Finding]) -> str:
    """The findings' messages as one text, as a scored file and its counts give them."""
    return " ".join(found.message for found in findings)


def advice_from(findings: Iterable[Finding]) -> list[str]:
    """The advice in words. It belongs to the patient, and so is the same in every result."""
    texts = [
        f"{found.text} {_CONSIDER}" if found.effect in SIGNS else found.text
        for found in having(findings, *ADVICE)
    ]
    return list(dict.fromkeys(texts))


def _status(model: Model, findings: list[Finding]) -> tuple[Status, list[Finding]]:
    """The first kind of refusal that applies, with its reasons."""
    if invalid := having(findings, Effect.INVALID):
        return "invalid", invalid
    if reasons := exclusions(findings, model.manifest.population.excludes, model.positions):
        return "ineligible", reasons
    if lacking := having(findings, Effect.INCOMPLETE, Effect.REQUIRED):
        return "insufficient_data", _fullest(lacking)
    return "scored", []


def exclusions(
    findings: Sequence[Finding], excludes: Sequence[Exclusion], own_inputs: Collection[str]
) -> list[Finding]:
    """Why a patient with these findings is outside a model's population. Training leaves out the same."""
    reasons = having(findings, Effect.DECEASED)
    if "dementia" in excludes:
        for found in having(findings, Effect.DEMENTIA):
            reasons.append(finding("excludes_dementia", found.input))
        for found in having(findings, Effect.DEMENTIA_MEDICINE):
            reasons.append(finding("excludes_dementia_medicine", found.input))
    reasons += having(findings, Effect.UNSUPPORTED)
    if "signs_of_impairment" in excludes:
        reasons += [
            finding("excludes_signs", sign.input, sign=sign.text) for sign in having(findings, *SIGNS)
        ]
    # A model that lists the circumstance among its own inputs was built with such people in mind.
    reasons += [found for found in having(findings, Effect.MISLEADS) if found.input not in own_inputs]
    return reasons


def _fullest(lacking: list[Finding]) -> list[Finding]:
    """One reason for each input. The source's comes first, and says why the chart could not answer."""
    first: dict[tuple[str, str | None], Finding] = {}
    for found in lacking:
        # Each takes the place of its last mention, so that every source lists inputs in the model's order.
        key = (found.code, found.input)
        first[key] = first.pop(key, found)
    if any(code == "missing_input" for code, _ in first):
        first.pop(("too_many_missing", "inputs"), None)
    return list(first.values())
