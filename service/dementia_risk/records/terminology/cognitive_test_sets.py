"""Makes the code set of each cognitive test from its entry in clinical/cognitive_tests.yaml."""

import re
from typing import Any

from dementia_risk.clinical.cognitive_tests import CognitiveTest

_POINTS = ("1", "score", "(score)", "[score]", "points", "point", "pts", "pt")
# Any other word beside the name of a test may name one of its items.
_WORDS_BEFORE = "total|score|folstein|standardi[sz]ed"
_WORDS_AFTER = (
    "total|score|test|exam(ination)?|stat(e|us)|result|(dementia )?screen(ing)?|interview|out of|"
    "observable entity"
)
_ITEMS = (
    "items?|sub.?(score|scale|test)|orientation|registration|attention|calculation|recall|language|naming|"
    r"abstraction|visuo\w+|copying|index|fluency|(?<!with )(?<!and )clock"
)


def code_set_entry(test: CognitiveTest) -> dict[str, Any]:
    """The code set of a test's total score, in the form of an entry in codes/*.yaml."""
    top = f"{test.scale[1]:g}"
    name = "|".join([*test.names, re.escape(test.title.lower())])
    # The groups are atomic, so that a long name that nearly matches cannot take exponential time.
    whole_test = rf"^(?>\W*({_WORDS_BEFORE})\b)*\W*({name})\b(?>\W*({name}|{_WORDS_AFTER}|{top})\b)*\W*$"
    # The test's own name is stepped over: the "item" of "Six-item Cognitive Impairment Test" is not one.
    one_item = rf"^(?!.*total)(?>{name}|.)*?\b({_ITEMS})"
    return {
        "domain": "observation",
        "source": test.source,
        "codes": test.codes,
        "units": dict.fromkeys([*_POINTS, f"/{top}", f"out of {top}"], 1),
        "terms": [whole_test],
        "not_terms": [one_item],
    }
