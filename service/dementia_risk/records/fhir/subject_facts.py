"""The few facts that are kept of a subject's FHIR resources, and how those of two readings add up."""

from typing import NamedTuple

import msgspec

from dementia_risk.records.fhir.concepts import Sets
from dementia_risk.records.terminology.code_sets import Code
from dementia_risk.records.timeline import CodedFact, Event


class Drug(msgspec.Struct, array_like=True, gc=False):
    """A Medication, and the keys of those that it is mixed from."""

    sets: Sets
    parts: list[str]
    codes: list[Code] = []


class Order(NamedTuple):
    """The use of a Medication that is a resource of its own, and may not have been met yet."""

    key: str
    # Whether the reference's own display says what the medicine is.
    is_named: bool
    event: Event
    reference: str


class Facts(msgspec.Struct, array_like=True, gc=False):
    """What the resources say of one subject."""

    events: list[Event] = []
    # By key: the first day, the last day, and whether as an inpatient.
    encounters: dict[str, tuple[str | None, str | None, bool]] = {}
    orders: list[Order] = []
    # Conditions that are dated by the patient's age.
    by_age: list[tuple[float, Event]] = []
    coded: list[CodedFact] = []
    # The encounter diagnoses that are still marked active, which end with their visit.
    of_one_visit: set[str | None] = set()
    # The resource types that were met.
    types: set[str] = set()
    # By type, the whereabouts of the first resource that could not be read.
    malformed: dict[str, str] = {}
    # By type, a sentence on the first sign that the server has kept records of it back.
    withheld: dict[str, str] = {}
    # The first record of interest that a modifier extension leaves in doubt.
    doubtful: str = ""
    # Diagnoses and medicines with no name and no known code.
    nameless: int = 0
    # The day of the latest record.
    last: str = ""
    # Only for a cohort: the days on which records were made, and by day, the facts from the index date on.
    contacts: set[str] = set()
    later: "dict[str, Facts]" = {}

    def key_for_unnamed_encounter(self) -> str:
        """A key for an Encounter that has neither an id nor an address."""
        return f"#{len(self.encounters)}"

    def absorb(self, following: "Facts") -> None:
        """Add the facts of the resources that came next, as if one reader had met them all."""
        self.events += following.events
        for position, (key, encounter) in enumerate(following.encounters.items()):
            self.encounters[self.key_for_unnamed_encounter() if key == f"#{position}" else key] = encounter
        self.orders += following.orders
        self.by_age += following.by_age
        self.coded += following.coded
        self.of_one_visit |= following.of_one_visit
        self.types |= following.types
        for kind, where in following.malformed.items():
            self.malformed.setdefault(kind, where)
        for kind, why in following.withheld.items():
            self.withheld.setdefault(kind, why)
        self.doubtful = self.doubtful or following.doubtful
        self.nameless += following.nameless
        self.last = max(self.last, following.last)
        self.contacts |= following.contacts
        for day, facts in following.later.items():
            self.later.setdefault(day, Facts()).absorb(facts)
