"""Sorts a chart's bedside screens and form items by what they show. Normal results are left out."""

from typing import NamedTuple

from dementia_risk.clinical.inputs import Range
from dementia_risk.clinical.screens import SCREENS, Screen
from dementia_risk.records.readings import When
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.terminology.units import unit_key
from dementia_risk.records.timeline import Event, Timeline


class ScreenResults(NamedTuple):
    """The results that are not normal."""

    delirium: list[Event]
    impaired: list[Event]
    unclear: list[Event]


def screen_results(timeline: Timeline, when: When) -> ScreenResults:
    """Every result of every screen up to the day of assessment."""
    results = ScreenResults([], [], [])
    for name, screen in SCREENS.items():
        if name not in timeline.events:
            continue
        events = when.recorded(timeline, name)
        normal = [event for event in events if _shows(event, screen, screen.normal, screen.normal_answers)]
        normal_days = {event.start for event in normal if event.start}
        for event in events:
            if _shows(event, screen, screen.normal, screen.normal_answers):
                continue
            if not _shows(event, screen, screen.sign, screen.sign_answers):
                # A panel has no value of its own, and its total is another record of the same day.
                if not (event.value == "" and event.start in normal_days):
                    results.unclear.append(event)
            elif screen.finds_delirium:
                results.delirium.append(event)
            else:
                results.impaired.append(event)
    return results


def _shows(event: Event, screen: Screen, scores: Range | None, answers: tuple[str, ...]) -> bool:
    """Whether a result is one of these answers, or one of these scores on the screen's own scale."""
    if isinstance(event.value, str):
        return event.value in answers
    if scores is None or event.value is None or event.comparator:
        return False
    if screen.top and unit_key(event.unit) not in map(unit_key, code_sets().sets[event.code_set].units):
        return False
    return scores[0] <= event.value <= scores[1]
