"""A patient's OMOP-coded timeline as a caller sends it in JSON."""

import datetime
from typing import Annotated, Any

import msgspec
import numpy as np

from dementia_risk.errors import DataError
from dementia_risk.model.record_schema import LONGEST_ECHOED_NAME
from dementia_risk.model.sequence.visits import DOMAINS, Domain, Records
from dementia_risk.strict_struct import StrictStruct

# The names that a record holds besides its inputs.
EVENTS, AS_OF = "events", "as_of"
MOST_EVENTS = 200_000
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_POSITIONS = {domain: position for position, domain in enumerate(DOMAINS)}

EVENTS_FORM = (
    'a list such as [{"domain": "condition", "concept_id": 201826, "date": "2025-03-01"}], with '
    f"`visit_date` for a visit that began earlier. The domains are {', '.join(DOMAINS)}"
)


class CodedEvent(StrictStruct, frozen=True, gc=False):
    """A row of an OMOP table of events. `visit_date` is the day on which its visit began."""

    domain: Domain
    concept_id: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    date: datetime.date
    visit_date: datetime.date | None = None


CodedEvents = Annotated[list[CodedEvent], msgspec.Meta(max_length=MOST_EVENTS)]


def day_number(date: datetime.date) -> int:
    """The days from 1970-01-01 to a date."""
    return date.toordinal() - _EPOCH


def read_events(given: Any) -> Records:
    """Readers of charts give `Records` of person 0, which pass as they are."""
    if isinstance(given, Records):
        return given
    try:
        events = msgspec.convert(given, CodedEvents)
    except (msgspec.ValidationError, UnicodeError) as error:
        fault, _, place = str(error).partition(" - at `$")
        fault = fault[:LONGEST_ECHOED_NAME].encode(errors="replace").decode()
        raise DataError(f"events{place[:-1]}: {fault}. events must be {EVENTS_FORM}.") from error
    columns = [
        [0] * len(events),
        [_POSITIONS[event.domain] for event in events],
        [event.concept_id for event in events],
        [event.date.toordinal() for event in events],
        [(event.visit_date or event.date).toordinal() for event in events],
    ]
    table = np.array(columns, np.int64)
    table[3:] -= _EPOCH
    return Records(*table)
