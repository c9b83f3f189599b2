"""Reads a chart's cognitive tests in context: old scores, decline, illness, and concerns since cleared.

These rules are a language model's reading of abstracts and of NICE NG97. No clinician has signed them off.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from dementia_risk.clinical.cognitive_tests import OTHER_TESTS, CognitiveTest
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.screens import CLOCK_DRAWING
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.records.dates import last_day, years_before
from dementia_risk.records.readings import Measured, When
from dementia_risk.records.screen_results import screen_results
from dementia_risk.records.timeline import MENTIONED, Event, Timeline

# A fall is measured from the best score of these years, since a slow one over decades is usual.
DECLINE_YEARS = 5
# An unreadable result that is older than this is no longer asked about.
DOUBT_YEARS = 2


class Score(NamedTuple):
    """One result of a test. `input` is the name under which the checks know that test."""

    input: str
    test: CognitiveTest
    measured: Measured

    @property
    def is_exact(self) -> bool:
        """Whether it is one number, and one that the test can give."""
        lowest, highest = self.test.scale
        return self.measured.value is not None and lowest <= self.measured.value <= highest


class History:
    """What one patient's tests, complaints and episodes of delirium show when taken together."""

    def __init__(
        self,
        checks: InputChecks,
        scores: Sequence[Score],
        timeline: Timeline,
        when: When,
        given: Mapping[str, Any],
    ) -> None:
        self.findings: list[Finding] = []
        # The inputs whose latest value in the chart has been overtaken by a clearly normal test.
        self.overtaken: set[str] = set()
        self._checks, self._when = checks, when
        self._sign_dates: list[str] = []
        self._dated = [score for score in scores if score.measured.date and score.is_exact]
        self._last_outside_hospital = _latest([each for each in self._dated if not each.measured.inpatient])
        self._last_all_clear = _latest([each for each in self._dated if self._clears_others(each)])
        for name in dict.fromkeys(score.input for score in scores):
            own = [score for score in scores if score.input == name]
            # A caller's own score wins over the chart's, though it can still show a fall from them.
            if given.get(name) is None:
                self._judge_scores(own)
            self._judge_decline(own)

        recorded = partial(when.recorded, timeline)
        screens = screen_results(timeline, when)
        self._judge_other_tests(
            unclear=self._without_clock_items(recorded(OTHER_TESTS) + screens.unclear, scores),
            impaired=self._without_clock_items(screens.impaired, scores),
        )
        self._judge_delirium(recorded("delirium") + screens.delirium)
        if recorded("dementia_care") and not recorded("dementia"):
            self.findings.append(finding("dementia_care"))
        if given.get("memory_complaint") is None:
            self._judge_complaints(recorded("memory_complaint"))
            if not recorded("dementia"):
                self._judge_mentions(recorded(MENTIONED))
        referred = max((event.start or "" for event in recorded("memory_referral")), default="")
        is_recent = referred and last_day(referred) >= when.years_before(1)
        if is_recent and any(date > last_day(referred) for date in self._sign_dates):
            self.findings.append(finding("sign_since_referral", "memory_referral"))

    def _signs(self, score: Score) -> list[Finding]:
        return self._checks.signs_within(score.input, score.measured.bounds)

    def _is_clearly_normal(self, score: Score) -> bool:
        lowest = score.test.clearly_normal_from
        return not self._signs(score) and (lowest is None or score.measured.bounds[0] >= lowest)

    def _clears_others(self, score: Score) -> bool:
        """A very short test, or an informant's, answers only for itself."""
        return score.test.clearly_normal_from is not None and self._is_clearly_normal(score)

    def _judge_scores(self, own: Sequence[Score]) -> None:
        """Each score of one test that is a sign stands until a clearly normal test follows it."""
        name, test = own[0].input, own[0].test
        dated = [score for score in self._dated if score.input == name]
        cleared_on = _latest([score for score in dated if self._is_clearly_normal(score)])
        if not test.asks_informant:
            cleared_on = max(cleared_on, self._last_all_clear)
        notes: dict[str, Finding] = {}
        # The checks on the input itself report these.
        reported = [self._signs(score) for score in own if score.measured.is_input]
        for score in sorted(own, key=lambda each: each.measured.date or ""):
            signs, (date, _, inpatient, is_input) = self._signs(score), score.measured
            if not signs:
                continue
            is_doubt = signs[0].code == "unreadable_test"
            if date is None:
                self.findings += signs
            elif is_doubt:
                is_recent = last_day(date) >= self._when.years_before(DOUBT_YEARS)
                # A panel has no value of its own, and its total is another record of the same day.
                if is_recent and _latest(dated) < date:
                    self.findings += signs
                    self._sign_dates.append(date)
            elif (self._last_outside_hospital if inpatient else cleared_on) > last_day(date):
                notes["past"] = finding("earlier_sign", name, test=test.label, date=date)
                if is_input:
                    self.overtaken.add(name)
            elif inpatient:
                notes["hospital"] = finding("low_in_hospital", name, test=test.label, date=date)
                self._sign_dates.append(date)
            else:
                self._sign_dates.append(date)
                if signs not in reported:
                    self.findings += signs
                    notes["standing"] = finding("sign_not_cleared", name, test=test.label, date=date)
        self.findings += notes.values()

    def _judge_decline(self, own: Sequence[Score]) -> None:
        test = own[0].test
        usable = [each.measured for each in self._dated if each.input == own[0].input]
        latest = max((each for each in usable if not each.inpatient), key=_by_date_then_worst, default=None)
        if not (test.reliable_fall and latest and latest.date):
            return
        since = years_before(last_day(latest.date), DECLINE_YEARS)
        earlier = [each for each in usable if since <= str(each.date) < latest.date]
        best = max(earlier, key=lambda each: each.bounds[0], default=None)
        if best and best.bounds[0] - latest.bounds[0] >= test.reliable_fall:
            figures = {"before": best.value, "date": best.date, "now": latest.value}
            self.findings.append(finding("test_decline", own[0].input, test=test.label, **figures))
            self._sign_dates.append(latest.date)

    def _without_clock_items(self, results: Sequence[Event], scores: Sequence[Score]) -> list[Event]:
        """A clock drawn on the day of a normal test that includes one is an item of that test."""
        if not results:
            return []
        days = {each.measured.date for each in scores if each.test.has_clock and not self._signs(each)}
        days.discard(None)
        return [each for each in results if not (each.code_set == CLOCK_DRAWING and each.start in days)]

    def _judge_other_tests(self, unclear: Sequence[Event], impaired: Sequence[Event]) -> None:
        """Each result stands until a clearly normal test follows it. An unclear one also lapses."""
        since = max(self._last_all_clear, self._when.years_before(DOUBT_YEARS))
        standing = _dates_from(since, [each for each in unclear if each.value != "not_asked"])
        standing += _dates_from(self._last_all_clear, impaired)
        if standing:
            latest = max(standing)
            self.findings.append(finding("other_test", when=f"on {latest}" if latest else "with no date"))
            self._sign_dates.append(latest)

    def _judge_delirium(self, episodes: Sequence[Event]) -> None:
        """Delirium calls for a retest, until a test outside hospital follows the latest episode."""
        if not episodes:
            return
        began = max(event.start or "" for event in episodes)
        if began:
            was_retested = self._last_outside_hospital > last_day(began)
        else:
            # An episode with no date is taken as past, so any such test has followed it.
            was_retested = bool(self._last_outside_hospital)
        if not was_retested:
            self.findings.append(finding("delirium"))
            self._sign_dates.append(began)

    def _judge_mentions(self, mentions: Sequence[Event]) -> None:
        """A doubt from free text stands until a clearly normal test is made on a later day."""
        if mentions and _dates_from(self._last_all_clear, mentions):
            latest = max(mentions, key=lambda event: event.start or "")
            cited = ", ".join(filter(None, [latest.resource, latest.start]))
            self.findings.append(finding("mentioned", where=f"A record ({cited})" if cited else "A record"))
            self._sign_dates.append(latest.start or "")

    def _judge_complaints(self, complaints: Sequence[Event]) -> None:
        """A normal score does not clear a current concern, but only one that had been resolved."""

        def is_past(complaint: Event) -> bool:
            ended = max(complaint.start or "", complaint.end or "")
            return complaint.is_resolved and bool(ended) and last_day(ended) <= self._last_all_clear

        if complaints and all(map(is_past, complaints)):
            self.overtaken.add("memory_complaint")
            self.findings.append(finding("earlier_complaint", "memory_complaint"))
        else:
            self._sign_dates += [each.start for each in complaints if each.start and not is_past(each)]


def _latest(scores: Sequence[Score]) -> str:
    """The date of the latest of these scores, or "" if there is none."""
    return max((score.measured.date or "" for score in scores), default="")


def _dates_from(since: str, events: Sequence[Event]) -> list[str]:
    """The dates of the events that may lie on or after a day, with "" for each that has none."""
    return [event.start or "" for event in events if not event.start or last_day(event.start) >= since]


def _by_date_then_worst(measured: Measured) -> tuple[str, float]:
    return measured.date or "", -measured.bounds[0]
