"""One patient's chart as dated, coded events, the same whether it came from FHIR or from OMOP."""

from typing import Literal

import msgspec

from dementia_risk.model.sequence import visits
from dementia_risk.records.dates import ONGOING, day_of, first_day, is_placeholder, last_day

Domain = Literal["patient", "condition", "drug", "observation", "service", "question", "answer"]

# The ending of the code sets that say that the disease of another set is over.
RESOLVED = "_resolved"

# Events from free text: a doubt about dementia, and a score whose `unit` is the name of its test.
MENTIONED, QUOTED_SCORE = "mentioned", "quoted_score"

# The first and last day of a stay in hospital.
Stay = tuple[str, str]


class Event(msgspec.Struct, array_like=True, gc=False):
    """A record that belongs to a code set. Its days may stop at the year or month, or be unknown."""

    code_set: str
    resource: str | None
    start: str | None
    end: str | None = None
    # A measurement's number as written, or the code set of its coded answer ("" if it has none).
    value: float | str | None = None
    unit: str | None = None
    comparator: str | None = None
    # The date and time of an observation, or the day on which a diagnosis was recorded.
    moment: str = ""
    encounter: str | None = None
    # None where the chart does not hold the encounter.
    inpatient: bool | None = None
    # Whether the chart says that a diagnosis is over. `end` is when, if it says that too.
    is_resolved: bool = False


class CodedFact(msgspec.Struct, array_like=True, gc=False):
    """Any FHIR record, in a code set or not, with its systems and codes."""

    domain: visits.Domain
    codes: list[tuple[str, str]]
    day: str | None
    resource: str | None
    encounter: str | None
    # The key of the Medication that holds its codes.
    medication: str | None = None
    visit_start: str | None = None


class CodedRows(msgspec.Struct):
    """A person's OMOP records, and the domains for which the data has a table."""

    records: visits.Records
    domains: set[str]


class Hindsight(msgspec.Struct, kw_only=True):
    """What a chart shows beyond the eve of an index date. Follow-up reads it, and no input does."""

    # The events that cannot be shown to have been in the chart before the index date.
    events: list[Event] = []
    # The first and last day of each observation period. None for FHIR, which has none.
    periods: list[tuple[str, str]] | None = None
    # The days on which records were made. Where there are periods, only the latest is kept.
    contacts: set[str] = set()
    # Whether a later diagnosis was withheld or could not be looked up.
    may_hide_dementia: bool = False

    def of(self, code_set: str) -> list[Event]:
        """The events of one code set."""
        return [event for event in self.events if event.code_set == code_set]


class Timeline(msgspec.Struct, kw_only=True):
    """What a chart says of one patient, and where it may be incomplete."""

    id: str
    reference: str
    birth: str | None = None
    sex: str | None = None
    # "" for a death without a date.
    death: str | None = None
    # The day of the latest record of any kind, in a code set or not.
    last: str | None = None
    events: dict[str, list[Event]] = {}
    stays: list[Stay] = []
    # The domains in which an absent code does not mean "no", each with the reason.
    gaps: dict[Domain, str] = {}
    # Those gaps where records are known to be missing, as after a failed or truncated search.
    failed: set[Domain] = set()
    warnings: list[str] = []
    # Orders' references to Medications that the chart lacks, as written.
    lacking_medications: set[str] = set()
    # Kept only on request, for sequence models.
    coded: CodedRows | list[CodedFact] | None = None
    # Why nothing could be read at all.
    error: str | None = None
    # Only for a cohort. The rest of the timeline is then the chart as it stood before the index date.
    hindsight: Hindsight | None = None

    def add(self, event: Event) -> None:
        """File an event under its code set."""
        self.events.setdefault(event.code_set, []).append(event)

    def note_death(self, moment: str | None) -> None:
        """Note a death, dated or not, unless its date is a placeholder. Set the birth date first."""
        day = day_of(moment)
        is_before_birth = day and self.birth and last_day(day) < first_day(self.birth)
        if is_before_birth or is_placeholder(moment or ""):
            self.warnings.append(
                "The date of death is a placeholder or lies before birth, so the patient was taken as living."
            )
        else:
            self.death = day or ""

    def rewind(self, index_date: str) -> Hindsight:
        """Keep only what was known before the index date, and set the rest aside. Call it before `finish`."""
        self.hindsight = Hindsight()
        events = [event for own in self.events.values() for event in own]
        self.events = {}
        for event in events:
            written = day_of(event.moment) or event.start or ""
            if not event.start or max(last_day(event.start), last_day(written)) >= index_date:
                self.hindsight.events.append(event)
            elif event.end and last_day(event.end) >= index_date:
                if event.code_set == "died":
                    self.hindsight.events.append(event)
                else:
                    self.add(msgspec.structs.replace(event, end=ONGOING, is_resolved=False))
            else:
                self.add(event)
        return self.hindsight

    def finish(self) -> None:
        """Draw what follows from the events together. Call it after the last `add`."""
        self._end_resolved()
        # Referrals are seldom closed, so an open one counts only from the day that it was made.
        for referral in self.events.get("memory_referral", ()):
            referral.end = None
        # A discharge as "expired" may never have reached the patient's own record.
        if self.death is None and "died" in self.events:
            self.note_death(max(event.end or event.start or "" for event in self.events["died"]))

    def _end_resolved(self) -> None:
        """Let a code such as "Depression resolved" end that disease."""
        for name, resolutions in self.events.items():
            if not name.endswith(RESOLVED):
                continue
            days = sorted(event.start for event in resolutions if event.start)
            for event in self.events.get(name.removesuffix(RESOLVED), ()):
                # What was recorded again afterwards has come back.
                known = max(event.start or "", event.moment)
                if event.end == ONGOING and known:
                    later = [day for day in days if first_day(day) > last_day(known)]
                    if later:
                        event.end, event.is_resolved = later[0], True

    def fail(self, domain: Domain, reason: str) -> None:
        """Note that records of a domain are known to be missing."""
        self.gaps[domain] = reason
        self.failed.add(domain)

    def warn_of_nameless(self, count: int) -> None:
        """Warn of records that could not be told apart from any other."""
        self.warnings.append(f"Diagnoses or medicines with no name and no known code were ignored: {count}.")
