"""The short cognitive tests of cognitive_tests.yaml, and what counts as a normal score on each."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dementia_risk.clinical.derivation import Latest
from dementia_risk.clinical.inputs import Input, Range
from dementia_risk.strict_struct import StrictStruct
from dementia_risk.strict_yaml import load_yaml

# The code set of every other cognitive test, and of other versions of these. Its results cannot be judged.
OTHER_TESTS = "other_cognitive_test"


class CognitiveTest(StrictStruct, frozen=True, kw_only=True):
    name: str
    label: str
    title: str
    note: str = ""
    scale: Range
    whole_numbers: bool = True
    lowest_normal: float | None = None
    highest_normal: float | None = None
    # Only a test without a cut-off needs to say which way it runs.
    high_is_impaired: bool = False
    # A score from here up to the cut-off is too often a false alarm to interrupt a clinician.
    borderline_from: float | None = None
    # From this score, the test makes history of an earlier low score on any test, or of a resolved complaint.
    clearly_normal_from: float | None = None
    # A fall of this many points is a sign, even within the normal range.
    reliable_fall: float | None = None
    # A test of the patient does not clear a concern that someone else has.
    asks_informant: bool = False
    # Charts may give only its verdict, such as "Negative".
    is_pass_or_fail: bool = False
    # Drawing a clock is one of its items.
    has_clock: bool = False
    points_allowed_without_high_school: int = 0
    # A normal score is still shown for checking where the sources do not agree on the cut-off.
    confirmed: bool = True
    source: str
    names: tuple[str, ...]
    harmless_words: tuple[str, ...] = ()
    codes: dict[str, str] = {}

    @property
    def higher_is_worse(self) -> bool:
        return self.high_is_impaired or self.highest_normal is not None

    def as_input(self) -> Input:
        """The test's total score as an input that a caller, a table or a chart can give."""
        return Input(
            name=self.name,
            type="integer" if self.whole_numbers else "number",
            label=self.label,
            help=f"{self.title} total, out of {self.scale[1]:g}. {self.note}".strip(),
            valid=self.scale,
            # Delirium lowers the scores of inpatients.
            chart=Latest(self.name, unit="{score}", within_years=2, not_inpatient=True),
        )

    def with_cutoff(self, last_normal_score: float) -> "CognitiveTest":
        """The same test, judged by a site's own cut-off."""
        if self.higher_is_worse:
            return replace(self, highest_normal=last_normal_score, confirmed=True)
        return replace(self, lowest_normal=last_normal_score, confirmed=True)


@cache
def cognitive_tests() -> dict[str, CognitiveTest]:
    """Every test, by the name of its input."""
    entries = load_yaml(Path(__file__).with_name("cognitive_tests.yaml").read_bytes())
    return {name: msgspec.convert({"name": name, **entry}, CognitiveTest) for name, entry in entries.items()}
