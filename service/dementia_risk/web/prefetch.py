"""The searches that gather a chart, written as the hook's prefetch templates."""

import re
from collections.abc import Iterable
from datetime import date
from urllib.parse import quote

from dementia_risk.assessment.assessment import every_check
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.clinical.cognitive_tests import OTHER_TESTS
from dementia_risk.clinical.derivation import Latest
from dementia_risk.clinical.screens import SCREENS
from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.errors import SettingsError
from dementia_risk.model.model import Model
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.web.settings import PREFIX, Settings

PATIENT_TOKEN = "{{context.patientId}}"
# A site cannot do without a search for each of these.
REQUIRED_TYPES = frozenset(("Patient", "Condition", "MedicationRequest", "Observation"))
# With the base address and the patient's id, this stays under 2,048, the least that common servers accept.
_CODE_LIST_CHARACTERS = 1_700
_LONGEST_INTERNATIONAL_CODE = 10
_RECENT_YEARS = 5
# Where a sign of dementia may be the only one in a chart, but which an EHR need not offer or grant.
FURTHER_TYPES = frozenset(
    (
        "Procedure",
        "Flag",
        "QuestionnaireResponse",
        "CarePlan",
        "AllergyIntolerance",
        "DiagnosticReport",
        "DocumentReference",
    )
)
# US Core lets a server insist on these. Elsewhere records lack them, so they are for a second try only.
CATEGORY_IF_REFUSED = {"CarePlan": "assess-plan", "DocumentReference": "clinical-note"}
_WHOLE_DOMAINS = {
    "measurement": ("measurements", "Observation?category=laboratory,vital-signs&"),
    "observation": ("answers", "Observation?category=survey,social-history&"),
    "procedure": ("procedures", "Procedure?"),
}


def templates(settings: Settings, models: Iterable[Model]) -> dict[str, str]:
    """Each search by its key, with the site's changes. Raises SettingsError for one that cannot work.

    They are US Core's: vendors refuse Observation without a code or category, and orders without an intent.
    """
    patient, models = f"patient={PATIENT_TOKEN}", list(models)
    # A sequence model reads every record of its domains, and would take a part for the whole.
    read = {domain for model in models for domain in model.checks.coded_domains}
    whole = {key: f"{search}{patient}" for domain, (key, search) in _WHOLE_DOMAINS.items() if domain in read}
    codes, *further_codes = _code_lists(_observation_tokens(models))
    defaults = {
        "patient": f"Patient/{PATIENT_TOKEN}",
        "conditions": f"Condition?{patient}",
        "medications": f"MedicationRequest?{patient}&intent=order,plan",
        "observations": f"Observation?{patient}&code={codes}",
        "encounters": f"Encounter?{patient}{'' if read else _recent()}",
        "referrals": f"ServiceRequest?{patient}",
        "statements": f"MedicationStatement?{patient}",
        "scores": f"Observation?{patient}&category=survey,exam,cognitive-status",
        "uncategorized": f"Observation?{patient}&category:missing=true",
        "procedures": f"Procedure?{patient}",
        "flags": f"Flag?{patient}",
        "questionnaires": f"QuestionnaireResponse?{patient}",
        "care_plans": f"CarePlan?{patient}",
        "allergies": f"AllergyIntolerance?{patient}",
        # Oracle gives ten reports a page unless asked. US Core wants a time with a document's date.
        "reports": f"DiagnosticReport?{patient}{_recent()}&_count=100",
        "documents": f"DocumentReference?{patient}{_recent('T00:00:00Z')}&_count=100",
    }
    for number, more in enumerate(further_codes, 1):
        defaults[f"findings_{number}"] = f"Observation?{patient}&code={more}"
    chosen = {key: template for key, template in (defaults | whole | settings.prefetch).items() if template}
    for key, template in chosen.items():
        if not re.match(r"[A-Za-z]+[/?]", template) or re.findall(r"{{.*?}}", template) != [PATIENT_TOKEN]:
            raise SettingsError(f"{PREFIX}PREFETCH: write {key} like Condition?patient={PATIENT_TOKEN}.")
    main_types = {resource_type(template) for key, template in chosen.items() if not is_supplement(key)}
    if lacking := (REQUIRED_TYPES - main_types) | (whole.keys() - chosen):
        raise SettingsError(f"{PREFIX}PREFETCH must keep a template for {', '.join(sorted(lacking))}.")
    return chosen


def resource_type(template: str) -> str:
    """The FHIR type that a prefetch template asks for."""
    return re.split(r"[/?]", template)[0]


def is_supplement(key: str) -> bool:
    """Whether a search looks in a less usual place, for what the main searches mostly find."""
    return re.fullmatch(r"statements|scores|uncategorized|findings_\d+", key) is not None


def _recent(time_of_day: str = "") -> str:
    """A template cannot compute a date, so it holds one. The period only grows while the service runs."""
    as_of = parse_as_of(None)
    if as_of == "last":
        return ""
    return f"&date=ge{(as_of or date.today()).year - _RECENT_YEARS:04}-01-01{time_of_day}"


def _observation_tokens(models: list[Model]) -> list[str]:
    """The search tokens of all that an assessment reads in Observations, the most needed first."""
    charts = [rule.chart for checks in every_check(models) for rule in checks.rules]
    measures = [chart.code_set for chart in charts if isinstance(chart, Latest)]
    findings = ["dementia", "delirium", *CIRCUMSTANCES]
    further = [OTHER_TESTS, *SCREENS, "open_question"]
    if "bmi" in measures:
        further += ["height", "weight"]
    if "smoking_status" in measures:
        findings += ["smoker_now", "smoker_before", "smoker_never"]
    # An EHR may prefetch only the first search, so the inputs and the signs of impairment lead it.
    leading = _tokens(measures) + _tokens(["memory_complaint"], only="snomed")
    tokens = sorted(leading, key=_is_national) + _tokens(further)
    # These are hundreds. Without their system they need a third of the searches, and match no less.
    diagnoses = [token.partition("|")[2] for token in _tokens(findings, only="snomed")]
    return list(dict.fromkeys(tokens + diagnoses))


def _is_national(token: str) -> bool:
    """A SNOMED code of a national extension holds its namespace, and so is longer than the others."""
    return len(token.partition("|")[2]) > _LONGEST_INTERNATIONAL_CODE


def _tokens(set_names: list[str], only: str | None = None) -> list[str]:
    """The `system|code` of each code and panel in these sets, or of one system's, as they are listed."""
    sets = code_sets()
    wanted = [sets.sets[name] for name in set_names]
    listed = [pair for code_set in wanted for pair in [*code_set.codes.items(), *code_set.panels.items()]]
    tokens = [
        f"{sets.system_names.get(system, [system])[0]}|{code}"
        for system, codes in listed
        for code in codes.split()
        if system not in ("omop", "source") and only in (None, system) and not code.startswith("-")
    ]
    return list(dict.fromkeys(tokens))


def _code_lists(tokens: list[str]) -> list[str]:
    """The tokens as values of `code`, each short enough for an address."""
    first, *rest = (quote(token, safe=":/") for token in tokens)
    lists = [first]
    for token in rest:
        if len(lists[-1]) + len(token) < _CODE_LIST_CHARACTERS:
            lists[-1] += f",{token}"
        else:
            lists.append(token)
    return lists
