"""The one rule, for FHIR and OMOP, of what an observation such as "Dementia: Yes" shows."""

import re
from functools import lru_cache
from typing import NamedTuple

from dementia_risk.records.terminology.code_sets import CodeSets, Label

# A value that is no answer in words or codes, such as a number.
UNCLEAR = Label()
# Their names are statements ("Lives in a care home"), where a bare "Diabetes" may be a form's empty box.
_STATEMENTS = frozenset({
    "care_home", "learning_disability", "palliative_care", "parkinsons_disease",
    "smoker_now", "smoker_before", "smoker_never", "depression_resolved", "diabetes_resolved",
})  # fmt: skip
_SCREEN = re.compile(r"screen\w*", re.IGNORECASE)


class Question(NamedTuple):
    """The code sets that an observation's code and names speak of, whatever its answer."""

    measured: tuple[str, ...] = ()
    # The diagnoses and services that it holds if it has no answer, the answer yes, or an unclear one.
    if_unanswered: tuple[str, ...] = ()
    if_yes: tuple[str, ...] = ()
    if_unclear: tuple[str, ...] = ()
    # What a positive result of a screen leaves in doubt.
    if_abnormal: tuple[str, ...] = ()
    # Whether the answer is itself the finding, as in "Housing status: nursing home".
    is_open: bool = False

    @property
    def has_findings(self) -> bool:
        """Whether any answer could show a diagnosis or a service."""
        return bool(self.if_yes or self.if_abnormal or self.is_open)


class ObservationRule:
    """Reads observations by some code sets, and remembers the questions and answers that it has met."""

    def __init__(self, sets: CodeSets) -> None:
        self._sets = sets
        self.question = lru_cache(maxsize=50_000)(self._question)
        self.answer = lru_cache(maxsize=10_000)(self._answer)

    def findings(self, question: Question, answer: Label | None) -> tuple[str, ...]:
        """The code sets of the diagnoses and services that an observation shows. None is no value at all."""
        if answer is None:
            return question.if_unanswered
        reply = self.answer(answer)
        if reply == "affirmed":
            return question.if_yes
        if reply in ("denied", "never_smoker", "not_asked"):  # the second is what "Never" matches
            return ()
        found = set(question.if_unclear)
        if reply == "abnormal":
            found.update(question.if_abnormal)
        if question.is_open:
            found.update(self._sets.match("condition", *answer).sets)
        return tuple(sorted(found))

    def _answer(self, answer: Label) -> str:
        """The code set of a coded or written answer, or "" if it has no one set."""
        sets = self._sets.match("answer", *answer).sets
        return sets[0] if len(sets) == 1 else ""

    def _question(self, label: Label) -> Question:
        sets = self._sets
        if measured := sets.match("observation", *label).sets:
            # The "Six-item Cognitive Impairment Test" is no record of impairment.
            return Question(measured)
        # A question mark here asks, and does not suspect as it would in a list of problems.
        is_asked = any(name.endswith("?") for name in label.names)
        label = Label(label.codes, tuple(name.rstrip("?") for name in label.names))
        kinds = sets.match("question", *label).sets
        services = sets.match("service", *label).sets
        diagnoses = set(sets.match("condition", *label).sets)
        coded = diagnoses.intersection(sets.match("condition", label.codes).sets)
        doubted = sets.when_suspected([*diagnoses, *services])
        # "Dementia assessment: yes" says only that one was made.
        claimed = coded if "instrument" in kinds else diagnoses
        stated = coded if is_asked else coded | (claimed & _STATEMENTS)
        # An ICD code is given to a patient, and is never a question.
        billed = sets.match("condition", filter(sets.is_icd, label.codes)).sets
        screened = [_SCREEN.sub("", name) for name in label.names if _SCREEN.search(name)]
        return Question(
            if_unanswered=tuple(sorted({*stated, *services, *sets.when_suspected(diagnoses - stated)})),
            if_yes=tuple(sorted({*claimed, *services, *sets.when_suspected(diagnoses - claimed)})),
            if_unclear=tuple(sorted({*doubted, *sets.when_provisional(billed)})),
            if_abnormal=sets.when_suspected(sets.match("condition", (), screened).sets),
            is_open="open_question" in kinds,
        )
