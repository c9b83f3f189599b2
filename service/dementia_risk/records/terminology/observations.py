"""The one rule, for FHIR and OMOP, of what an observation such as "Dementia: Yes" shows."""

import re
from functools import lru_cache
from typing import NamedTuple

from dementia_risk.records.terminology.code_sets import CodeSets, Label, when_stated_in_passing

# A value that is no answer in words or codes, such as a number.
UNCLEAR = Label()
# Their names are statements ("Lives in a care home"), where a bare "Diabetes" may be a form's empty box.
_STATEMENTS = frozenset({
    "care_home", "learning_disability", "palliative_care", "parkinsons_disease",
    "smoker_now", "smoker_before", "smoker_never", "depression_resolved", "diabetes_resolved",
})  # fmt: skip
_SCREEN = re.compile(r"screen\w*", re.IGNORECASE)
# A dose of a tracer, which is not mild cognitive impairment.
_MILLICURIES = re.compile(r"\d ?mCi\b")
_COMPLAINT = ("memory_complaint",)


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
    # Whether a disease in the answer is a relative's, or one that the patient is said not to have.
    disowns_answer: bool = False

    @property
    def has_findings(self) -> bool:
        """Whether it asks about a diagnosis or a service. Any other's answer may still name dementia."""
        return bool(self.if_yes or self.if_abnormal or self.is_open)


class ObservationRule:
    """Reads observations by some code sets, and remembers the questions and answers that it has met."""

    def __init__(self, sets: CodeSets) -> None:
        self._sets = sets
        self.question = lru_cache(maxsize=50_000)(self._question)
        self.answer = lru_cache(maxsize=10_000)(self._answer)
        self._diagnoses_in = lru_cache(maxsize=10_000)(self._diagnoses_named)
        self._may_raise_doubt = lru_cache(maxsize=50_000)(sets.may_raise_doubt)

    def findings(self, question: Question, answer: Label | None) -> tuple[str, ...]:
        """The code sets of the diagnoses and services that an observation shows. None is no value at all."""
        if answer is None:
            return question.if_unanswered
        if not question.has_findings and not self._may_raise_doubt(answer):
            return ()
        reply = self.answer(answer)
        if reply == "affirmed":
            return question.if_yes
        if reply in ("denied", "normal", "not_asked", "never_smoker"):  # the last is what "Never" matches
            return ()
        found = set(question.if_unclear)
        if reply == "abnormal":
            found.update(question.if_abnormal)
        if not question.disowns_answer:
            named = self._diagnoses_in(answer)
            # Under a question that we do not know, dementia may or may not be the patient's diagnosis.
            in_passing = {*self._sets.when_suspected(named), *when_stated_in_passing(named)}
            found.update(named if question.is_open else in_passing)
        return tuple(sorted(found))

    def _diagnoses_named(self, answer: Label) -> tuple[str, ...]:
        names = [_MILLICURIES.sub("", name) for name in answer.names]
        return self._sets.match("condition", answer.codes, names).sets

    def _answer(self, answer: Label) -> str:
        """The code set of a coded or written answer, or "" if it has no one set."""
        sets = self._sets.match("answer", *answer).sets
        if sets == ("denied", "normal"):  # such as the code for "Absent" with the text "Negative"
            return "denied"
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
        is_disowned = "disowning_question" in kinds
        difficulty = _COMPLAINT if "cognitive_difficulty" in kinds and not is_disowned else ()
        state = _COMPLAINT if "cognitive_state" in kinds and not is_disowned else ()
        confusion = ("delirium",) if "confusion_question" in kinds and not is_disowned else ()
        screened_for = sets.when_suspected(sets.match("condition", (), screened).sets)
        return Question(
            if_unanswered=tuple(sorted({*stated, *services, *sets.when_suspected(diagnoses - stated)})),
            if_yes=tuple(
                sorted({*claimed, *services, *difficulty, *sets.when_suspected(diagnoses - claimed)})
            ),
            if_unclear=tuple(sorted({*doubted, *sets.when_provisional(billed)})),
            if_abnormal=tuple(sorted({*screened_for, *difficulty, *state, *confusion})),
            is_open="open_question" in kinds,
            disowns_answer=is_disowned,
        )
