"""Judges whether the words around a diagnosis affirm it, suspect it or deny it."""

import re
from itertools import islice
from typing import Literal

Stance = Literal["affirmed", "suspected", "denied"]

# Each mention is judged against the whole name, so this keeps the time linear.
_MOST_MENTIONS = 5

_OTHERS = (
    "family|mother|father|parent|sister|brother|sibling|son|daughter|spouse|wife|husband|carer|caregiver"
)
_PRECAUTIONS = r"screen\w*|risk|prevent\w*|prophyla\w*|education"
_DISMISSALS = r"ruled out|excluded|not found|not present|family history(?! of)"
_DOUBTS = r"suspect\w*|suspicion|possible|query|rule out|r/o|concern\w*|worried|evaluation"

# A relative who only tells of the patient, and a risk that is plainly of something else.
_ASIDES = re.compile(
    rf"\b({_OTHERS})( members?)?(?= (is |are |has |have )?"
    r"(report|concern|notic|note[sd]|worri|state[sd]|says|describ|aware))"
    rf"|\b(per|by|according to) (the |his |her )?({_OTHERS})\b(?! history)"
    r"|\b(falls? risk|risk (of|for) fall\w*)"
)
_NEW_SENTENCE = re.compile(r";|\. |\bbut\b|, with\b")
# "Family history of stroke, dementia" denies all that follows, and "No stroke, dementia" only its clause.
_DENIES_SENTENCE = re.compile(rf"\b({_OTHERS}|fhx?|screen\w*|denie[sd])\b")
_DENIES_CLAUSE = re.compile(rf"\b({_PRECAUTIONS}|no|not|never|without|negative|absence|fear|test\w* for)\b")
_NEW_CLAUSE = re.compile(r",(?![^;]* n?or )|\b(?:due|secondary) to\b")
# A clause that only qualifies the diagnosis is part of it, as in "Stroke (father)" or "Stroke, excluded".
_QUALIFIERS = rf"{_DISMISSALS}|{_OTHERS}|{_PRECAUTIONS}|{_DOUBTS}|in|the|absent|negative|no"
_CLAUSE_END = re.compile(
    rf"([,;]|\. |(\(| - )(?! *({_OTHERS})\b))(?!( *({_QUALIFIERS})\b)+ *([,;.)]|$))"
    r"|\b(with|without|but|(due|secondary) to)\b"
)
_DENIED_AFTER = re.compile(
    rf"[\w' ]{{0,12}}[ (,-]+({_PRECAUTIONS}|absent|negative|(in (the )?)?({_OTHERS})(?! history of))\b"
    rf"|.*(\b({_DISMISSALS})\b|[:-] *no$)"
)
_SUSPECTED = re.compile(rf"\b({_DOUBTS})\b|\?")


def stance(terms: re.Pattern[str], name: str) -> Stance:
    """The strongest stance that a lower-case name takes to any of its mentions of `terms`."""
    stances = {_stance_of(hit) for hit in islice(terms.finditer(_ASIDES.sub("", name)), _MOST_MENTIONS)}
    if "affirmed" in stances:
        return "affirmed"
    return "suspected" if "suspected" in stances else "denied"


def _stance_of(hit: re.Match[str]) -> Stance:
    name = hit.string

    def last_boundary(boundary: re.Pattern[str], start: int) -> int:
        return max(
            (at.end() for at in boundary.finditer(name) if start < at.end() <= hit.start()), default=start
        )

    sentence = last_boundary(_NEW_SENTENCE, 0)
    clause = last_boundary(_NEW_CLAUSE, sentence)
    end = at.start() if (at := _CLAUSE_END.search(name, hit.end())) else len(name)
    if (
        _DENIES_SENTENCE.search(name, sentence, hit.start())
        or _DENIES_CLAUSE.search(name, clause, hit.start())
        or _DENIED_AFTER.match(name, hit.end(), end)
    ):
        return "denied"
    return "suspected" if _SUSPECTED.search(name, clause, end) else "affirmed"
