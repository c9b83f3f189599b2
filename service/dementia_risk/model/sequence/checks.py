"""Reads and checks the coded events that a sequence model takes besides its inputs."""

import datetime
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from dementia_risk.clinical.as_of import AsOf, latest_date_on_earth, parse_as_of
from dementia_risk.clinical.checks import Check
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import Checked, InputChecks, Record, record_fault
from dementia_risk.model.record_schema import unknown_name_errors
from dementia_risk.model.row_findings import RowFindings
from dementia_risk.model.sequence.codebook import UNUSED, Codebook
from dementia_risk.model.sequence.events import AS_OF, EVENTS, EVENTS_FORM, day_number, read_events
from dementia_risk.model.sequence.graph import NOT_FOR_TABLES, History
from dementia_risk.model.sequence.visits import Ints, Lookup, Records, SequenceRules, Visits, Windows

_ONE_PERSON = np.zeros(1, np.int64)


class Read(NamedTuple):
    """What a model makes of one timeline on one day."""

    history: History
    # For each record that is an input: its code and its day.
    codes: Ints
    days: Ints
    findings: list[Finding]


class SequenceChecks(InputChecks):
    def __init__(
        self,
        owner: str,
        rules: Sequence[Input],
        checks: Sequence[Check],
        visit_rules: SequenceRules,
        codebook: Codebook,
    ) -> None:
        super().__init__(owner, rules, checks)
        self.names = dict.fromkeys([*self.by_name, EVENTS, AS_OF])
        self.coded_domains = visit_rules.domains
        self.visit_rules = visit_rules
        self.codebook = codebook
        self._codes = Lookup(codebook.reads)

    def check_records(self, records: Sequence[Record]) -> Checked:
        """As for any model, with each record's `events` read up to its `as_of`."""
        flat, histories, found = [], [], []
        for record in records:
            if isinstance(record, Mapping):
                read, faults = self._read_record(record)
                flat.append({name: record[name] for name in self.by_name if name in record})
            else:
                read, faults = None, []
                flat.append(record)
            histories.append(read)
            found.append(faults + read.findings if read else faults)
        checked = super().check_records(flat)
        findings = checked.findings.joined(RowFindings.from_lists(found))
        return checked._replace(findings=findings, histories=histories)

    def check_columns(self, *_: object) -> NoReturn:
        """Refuses, since a table holds no events."""
        raise DataError(f"{self.owner}: {NOT_FOR_TABLES}")

    def read(self, records: Records, as_of: int, *, is_now: bool = False) -> Read:
        """One person's records up to a day. `is_now` says that a diagnosis counts whatever its date."""
        hidden = np.array(self.codebook.markers.dementia_drugs, np.int64)
        visits, day = Visits(records, self.visit_rules, hidden), np.array([as_of])
        window = visits.windows(_ONE_PERSON, day)
        rows, codes = self._codes.find(window.records.concept)
        known = records.concept if is_now else records.concept[records.day <= as_of]
        findings = self._diagnoses(set(known.tolist()))
        findings += self._coverage(visits.count(_ONE_PERSON, day).item(), _known_share(window, rows))
        rows, codes = rows[codes != UNUSED], codes[codes != UNUSED]
        width = len(self.codebook.codes)
        pairs = np.divmod(np.unique(window.visit[rows] * width + codes), width)
        return Read(History(window.days_before, *pairs), codes, window.records.day[rows], findings)

    def _read_record(self, record: Record) -> tuple[Read | None, list[Finding]]:
        faults = list(map(record_fault, unknown_name_errors(record, self.names)))
        as_of: AsOf = None
        try:
            as_of = parse_as_of(record.get(AS_OF))
        except DataError as error:
            faults.append(finding("invalid_record", AS_OF, why=error))
        if record.get(EVENTS) is None:
            why = f"events is required: give {EVENTS_FORM}."
            return None, [*faults, finding("missing_events", EVENTS, why=why)]
        try:
            records = read_events(record[EVENTS])
        except DataError as error:
            return None, [*faults, finding("invalid_record", EVENTS, why=error)]
        return self.read(records, _day_of(as_of, records), is_now=as_of is None), faults

    def _diagnoses(self, concepts: set[int]) -> list[Finding]:
        """A caller's "no" does not undo these, since they come from the caller's own events."""
        markers = self.codebook.markers
        found = [
            finding(code, name)
            for code, name, marked in (
                ("known_dementia", "dementia", markers.dementia),
                ("dementia_medicine", "dementia_medicine", markers.dementia_drugs),
                ("memory_complaint", "memory_complaint", markers.impairment),
                ("outcome_recorded", EVENTS, markers.outcome),
            )
            if not concepts.isdisjoint(marked)
        ]
        if markers.entry and concepts.isdisjoint(markers.entry + markers.outcome):
            found.append(finding("no_entry_code", EVENTS))
        return found

    def _coverage(self, visits: int, known_share: float) -> list[Finding]:
        rules = self.visit_rules
        if visits < rules.fewest_visits:
            domains, days = " or ".join(rules.domains), rules.look_back_days
            return [finding("too_few_visits", EVENTS, fewest=rules.fewest_visits, domains=domains, days=days)]
        if known_share < rules.fewest_known_share:
            return [finding("too_few_known_codes", EVENTS, share=rules.fewest_known_share)]
        found = []
        if known_share < 1:
            found.append(finding("unknown_codes", EVENTS, percent=np.ceil(100 * (1 - known_share))))
        if visits > rules.most_visits:
            found.append(finding("visits_left_out", EVENTS, most=rules.most_visits))
        return found


def _day_of(as_of: AsOf, records: Records) -> int:
    if isinstance(as_of, datetime.date):
        return day_number(as_of)
    if as_of == "last":
        return int(records.day.max(initial=0))
    # A clinic east of the server may already have recorded tomorrow's visit.
    begun = records.day[records.day <= day_number(latest_date_on_earth())]
    return int(begun.max(initial=day_number(datetime.date.today())))


def _known_share(window: Windows, known_rows: Ints) -> float:
    """A code counts once a visit, as in the score. Records of concept 0 may all differ, so each counts."""
    concepts, concept = np.unique(window.records.concept, return_inverse=True)
    events = window.visit * len(concepts) + concept
    is_mapped = window.records.concept != 0
    total = len(np.unique(events[is_mapped])) + np.count_nonzero(~is_mapped)
    return len(np.unique(events[known_rows])) / max(1, int(total))
