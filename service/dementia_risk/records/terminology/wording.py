"""Judges whether the words around a diagnosis affirm it, leave it in doubt or plainly deny it.

Doubt is never "no". A mention is denied only where the denial, or the relative, is joined to it by words that
are listed in phrases.py. With any other words between them it is unclear.
"""

import re
import unicodedata
from itertools import islice
from typing import Literal

from dementia_risk.records.terminology.phrases import (
    COMPANIONS,
    DISMISSALS,
    DOUBTS,
    ENDINGS,
    FAMILY_HISTORY,
    HAS,
    IN_THE_FAMILY,
    INQUIRIES,
    KINDS,
    LINKS,
    NEGATIONS,
    OTHER_PEOPLE,
    PARENTS_AND_SIBLINGS,
    PRECAUTIONS,
)

# "Referral to dementia clinic" is provisional, "Possible dementia" suspected, and
# "Not coping with dementia" unclear.
Stance = Literal["affirmed", "provisional", "suspected", "unclear", "denied"]
_STRONGEST_FIRST: tuple[Stance, ...] = ("affirmed", "provisional", "suspected", "unclear", "denied")

# Each mention is judged against the whole name, so this keeps the time linear.
_MOST_MENTIONS = 5

_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "æ": "ae", "œ": "oe", "ß": "ss", "\u2019": "'"})

# A relative who only tells of the patient or looks after them, and a risk that is plainly of something else.
_ASIDES = re.compile(
    rf"\b({OTHER_PEOPLE})( members?)?(?= (is |are |has |have )?"
    r"(report|concern|notic|note[sd]|worri|state[sd]|says|describ|aware))"
    rf"|\b(per|by|according to) (the |his |her )?({OTHER_PEOPLE})\b(?! history)"
    rf"|\blives with (the |his |her )?({OTHER_PEOPLE})(?=, has\b| and has\b)"
    rf"|\b({COMPANIONS}) (is|as) (the |his |her )?(main )?(carer|caregiver)\b(?! (of|for))"
    r"|\b(falls? risk|risk (of|for) fall\w*)"
)
_NEW_SENTENCE = re.compile(r";|(?<!v\.a)\. |\bbut\b|, with\b")
_NEW_CLAUSE = re.compile(r",(?![^;]* n?or )|\b(?:due to|secondary to|because of|owing to)\b")
# A clause that only qualifies the diagnosis is part of it, as in "Stroke (father)" or "Stroke, excluded".
_QUALIFIERS = rf"{DISMISSALS}|{FAMILY_HISTORY}|{OTHER_PEOPLE}|{PRECAUTIONS}|{DOUBTS}|in|the|no|positive"
_CLAUSE_END = re.compile(
    rf"([,;]|\. |(\(| - )(?! *({OTHER_PEOPLE})\b))(?!( *({_QUALIFIERS})\b)+ *([,;.)]|$))"
    r"|\b(with|without|but|(due|secondary) to)\b"
)

_LINKED = rf"[ :'-]+(({LINKS})[ ']+){{0,5}}"
_ITEM = r"[\w']+( [\w']+){0,2}"
_KIND = rf"(({KINDS}) ){{0,3}}"
_NEGATED = re.compile(
    # A hyphen or a colon after "no" ends an answer, as in "Driving: no - dementia".
    rf"\b({NEGATIONS}|fear)(?= \w| $){_LINKED}({_ITEM}(, {_ITEM}){{0,8}},? (n?or|ni|ou|oder|eller) )?$"
    rf"|\b({PRECAUTIONS})( \w+ing| tests?)? (of|for|about|de|di|per|fur|op|voor){_LINKED}{_KIND}$"
    rf"|^({PRECAUTIONS}|{DISMISSALS}):? $"
    r"|\braising awareness (of|about) $"
)
# "No dementia medication" denies the medicine.
_ENDS_A_NEGATION = re.compile(
    rf"( ?({ENDINGS})){{0,3}}(\W*$| (n?or|and|ni|ou|oder|eller|noted|reported|found|seen|identified|present|"
    r"symptoms?|diagnos\w+|at|on|in|today)\b)"
)
_OF_A_RELATIVE = re.compile(
    rf"\b({FAMILY_HISTORY}|({OTHER_PEOPLE}|care(give)?r (of|for) (a )?(person|patient))"
    rf"(,? who| also| was)? ({HAS})){_LINKED}{_KIND}$"
    rf"|\b({PARENTS_AND_SIBLINGS})('s)?[ :-]+{_KIND}$"
    rf"|\b({COMPANIONS})'s {_KIND}$"
)
# In "Seen with daughter with memory loss" it may be either's.
_IN_COMPANY = re.compile(rf"\bwith (the |his |her )?({OTHER_PEOPLE}) (?!who\b)")
# "Family history of stroke, dementia" is a list, but a symptom in such a list may well be the patient's own.
_IN_A_LIST = re.compile(
    rf"\b({FAMILY_HISTORY}|denie[sd]|({PARENTS_AND_SIBLINGS}) ({HAS})){_LINKED}"
    rf"{_ITEM}(, {_ITEM}){{0,8}}(,|,? (and|or|et|und|y|e|en|och|og|i)) {_KIND}$"
)
# A review of systems denies every symptom that it lists.
_IN_A_DENIED_LIST = re.compile(rf"\b(negative for|denie[sd]) ({_ITEM}, ){{0,12}}({_ITEM},? (and|or) )?$")
_ENDS_AN_ITEM = re.compile(r"\W*$|,| (and|or) ")
_SYMPTOM = re.compile("memory|forget|cognit")
_DENIED_AFTER = re.compile(
    rf"( ?({ENDINGS})){{0,3}}("
    rf" ({PRECAUTIONS})\b(?!.*\b(positi|abnormal|fail|\d+/\d))"
    rf"|[ (,:-]+(was |is |has been )?({DISMISSALS}|{PRECAUTIONS}|{FAMILY_HISTORY}|{IN_THE_FAMILY}"
    rf"|in (der|de|the) ({FAMILY_HISTORY})"
    rf"|{PARENTS_AND_SIBLINGS}|(in|chez|bei|en|bij|hos|u) (\w+ )?({OTHER_PEOPLE}))( *[,;.)]| *$| at \d| aged)"
    r"| *[:-] *(no|none|non|nein|nee|nej|nei|nao|nie)\W*$)"
)
# A screen denies nothing once the name gives a result other than a normal one. A date is no score.
_SCREEN = re.compile(r"\b(screen\w*|depistage|cribado|rastreio)\b")
_BAD_RESULT = re.compile(
    r"\b(positi|abnorma|anorma|auffallig|fail|impaired|borderline|equivocal|inconclusive|suggest|below|low\b"
    r"|unable|not (normal|negative|passed))"
)
_SCORE = re.compile(r"(?<![\d/.-])\d\d?(/\d\d?\d?)?(?![\d/a-z-]|\.\d)")
_GOOD_RESULT = re.compile(r"\b(negative|normal|passed)\b")

# Words that may deny the mention, or may be about something else.
_UNCLEAR_IN_SENTENCE = re.compile(rf"\b({OTHER_PEOPLE}|{FAMILY_HISTORY}|screen\w*|denie[sd])\b")
_UNCLEAR_IN_CLAUSE = re.compile(rf"\b({PRECAUTIONS}|{NEGATIONS}|education|fear|test\w* for)\b")
_UNCLEAR_AFTER = re.compile(
    rf"[\w' ]{{0,12}}[ (,-]+({PRECAUTIONS}|education|(in (the )?)?({OTHER_PEOPLE})(?! history of))\b"
    rf"|.*(\b({DISMISSALS}|{IN_THE_FAMILY}|family history(?! of))\b|[:-] *no$)"
)
_SUSPECTED = re.compile(rf"\b({DOUBTS})\b|\?")
_INQUIRY_BEFORE = re.compile(rf"\b({INQUIRIES})( to| re)?{_LINKED}{_KIND}$")
_INQUIRY_AFTER = re.compile(rf"( ?({ENDINGS})){{0,3}}[ -]({INQUIRIES}|clinic|service|awareness|research)\b")


def without_accents(text: str) -> str:
    """The text in plain letters, since one chart writes "démence" and another "demence"."""
    if text.isascii():
        return text
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_PLAIN_LETTERS)


def stance(terms: re.Pattern[str], name: str) -> Stance:
    """The strongest stance that a lower-case name without accents takes to any of its mentions of `terms`."""
    hits = list(islice(terms.finditer(_ASIDES.sub("", name)), _MOST_MENTIONS + 1))
    stances = {_stance_of(hit) for hit in hits[:_MOST_MENTIONS]}
    if len(hits) > _MOST_MENTIONS:
        stances.add("unclear")
    return min(stances, key=_STRONGEST_FIRST.index, default="denied")


def _has_doubtful_result(name: str) -> bool:
    return bool(_BAD_RESULT.search(name) or (_SCORE.search(name) and not _GOOD_RESULT.search(name)))


def _stance_of(hit: re.Match[str]) -> Stance:
    name = hit.string

    def last_boundary(boundary: re.Pattern[str], start: int) -> int:
        return max(
            (at.end() for at in boundary.finditer(name) if start < at.end() <= hit.start()), default=start
        )

    sentence_start = last_boundary(_NEW_SENTENCE, 0)
    clause_start = last_boundary(_NEW_CLAUSE, sentence_start)
    end = at.start() if (at := _CLAUSE_END.search(name, hit.end())) else len(name)
    sentence, clause = name[sentence_start : hit.start()], name[clause_start : hit.start()]
    after = name[hit.end() : end]
    # "Denies memory loss but wife disagrees" is not the last word.
    is_negated = " but " not in name[hit.end() :] and (
        (_NEGATED.search(clause) and _ENDS_A_NEGATION.match(after))
        or (_IN_A_DENIED_LIST.search(sentence) and _ENDS_AN_ITEM.match(name, hit.end()))
    )
    if (
        is_negated
        or _DENIED_AFTER.match(after)
        or (_OF_A_RELATIVE.search(sentence) and not _IN_COMPANY.search(sentence))
        or (_IN_A_LIST.search(sentence) and not _SYMPTOM.search(hit[0]))
    ):
        is_screen = _SCREEN.search(name, clause_start, end)
        return "unclear" if is_screen and _has_doubtful_result(name) else "denied"
    if (
        _UNCLEAR_IN_SENTENCE.search(sentence)
        or _UNCLEAR_IN_CLAUSE.search(clause)
        or _UNCLEAR_AFTER.match(after)
    ):
        return "unclear"
    if _SUSPECTED.search(name, clause_start, end):
        return "suspected"
    if _INQUIRY_BEFORE.search(clause) or _INQUIRY_AFTER.match(after):
        return "provisional"
    return "affirmed"
