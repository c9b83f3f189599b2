"""Simulates people, what becomes of them, and the dated records that they leave."""

import random
from datetime import date, timedelta
from typing import NamedTuple

from dementia_training.simulated_charts.truth import Traits, hazards, thin_risk, true_risk, years_until

INDEX_DATE = date(2015, 1, 1)
LAST_DAY = date(2021, 3, 31)
DROP_OUTS_A_YEAR = 0.03


class Concept(NamedTuple):
    """A real code, with its OMOP concept id."""

    domain: str
    omop_id: int
    vocabulary: str
    code: str
    name: str


CONCEPTS = {
    "dementia": Concept("condition", 378419, "SNOMED", "26929004", "Alzheimer's disease"),
    "memory_complaint": Concept("condition", 4297400, "SNOMED", "386805003", "Mild cognitive disorder"),
    "diabetes": Concept("condition", 201826, "SNOMED", "44054006", "Type 2 diabetes mellitus"),
    "depression": Concept("condition", 4282096, "SNOMED", "370143000", "Major depressive disorder"),
    "stroke_or_tia": Concept("condition", 381316, "SNOMED", "230690007", "Cerebrovascular accident"),
    "atrial_fibrillation": Concept("condition", 313217, "SNOMED", "49436004", "Atrial fibrillation"),
    "alcohol_problem": Concept("condition", 4218106, "SNOMED", "7200002", "Alcoholism"),
    "hypertension": Concept("condition", 320128, "SNOMED", "59621000", "Essential hypertension"),
    "high_cholesterol": Concept("condition", 432867, "SNOMED", "55822004", "Hyperlipidemia"),
    "hearing_loss": Concept("condition", 377889, "SNOMED", "15188001", "Hearing loss"),
    "falls": Concept("condition", 436583, "SNOMED", "1912002", "Fall"),
    "delirium": Concept("condition", 373995, "SNOMED", "2776000", "Delirium"),
    "aspirin": Concept("drug", 19059056, "RxNorm", "243670", "aspirin 81 MG Oral Tablet"),
    "antihypertensives": Concept("drug", 19080128, "RxNorm", "314076", "lisinopril 10 MG Oral Tablet"),
    "bmi": Concept("measurement", 3038553, "LOINC", "39156-5", "Body mass index (BMI) [Ratio]"),
    "mmse": Concept("measurement", 42869860, "LOINC", "72106-8", "Total score [MMSE]"),
    "smoking": Concept("observation", 43054909, "LOINC", "72166-2", "Tobacco smoking status"),
    "never": Concept("answer", 4144272, "SNOMED", "266919005", "Never smoked tobacco"),
    "former": Concept("answer", 4310250, "SNOMED", "8517006", "Ex-smoker"),
    "current": Concept("answer", 4298794, "SNOMED", "77176002", "Smoker"),
}
# The share of people who have each on the index date. They are drawn independently.
_SHARES = {
    "memory_complaint": 0.03,
    "diabetes": 0.18,
    "depression": 0.12,
    "stroke_or_tia": 0.07,
    "atrial_fibrillation": 0.08,
    "alcohol_problem": 0.04,
    "hypertension": 0.45,
    "high_cholesterol": 0.35,
    "hearing_loss": 0.2,
    "falls": 0.1,
    "delirium": 0.04,
    "aspirin": 0.2,
    "antihypertensives": 0.35,
}


class Record(NamedTuple):
    """`what` is a key of `CONCEPTS`, or "visit". A `value` is a number, or the key of an answer."""

    day: date
    what: str
    value: float | str | None = None


class Person(NamedTuple):
    """One simulated person. Nothing is recorded before `first_seen` or after `last_seen`."""

    id: int
    traits: Traits
    born: date
    first_seen: date
    last_seen: date
    died: date | None
    records: list[Record]

    @property
    def is_at_risk(self) -> bool:
        """Whether they are known for a year before the index date, seen after it, and free of dementia."""
        is_known = (INDEX_DATE - self.first_seen).days > 365 and self.last_seen >= INDEX_DATE
        return is_known and not self.has_earlier("dementia")

    @property
    def suits_thin(self) -> bool:
        """Whether they are at risk, and THIN would score them."""
        is_scored = 60 <= self.traits.age <= 79 and "memory_complaint" not in self.traits.has
        return self.is_at_risk and is_scored and self.has_earlier("bmi")

    def has_earlier(self, what: str) -> bool:
        """Whether this is recorded before the index date."""
        return any(record.what == what and record.day < INDEX_DATE for record in self.records)


def simulate(people: int, seed: int = 1) -> list[Person]:
    """So many people aged 55 to 97. The same seed gives the same people."""
    draws = random.Random(seed)
    return [_person(number, draws) for number in range(1, people + 1)]


def true_observed_over_expected(people: list[Person]) -> float:
    """The true five-year risks over THIN's, among those whom it would score."""
    scored = [person.traits for person in people if person.suits_thin]
    return sum(map(true_risk, scored)) / sum(map(thin_risk, scored))


def _person(number: int, draws: random.Random) -> Person:
    traits = Traits(
        age=int(draws.triangular(55, 98, 68)),
        sex=draws.choice(["female", "male"]),
        bmi=round(min(max(draws.gauss(27.5, 4.5), 16), 50), 1),
        smoking=draws.choices(["never", "former", "current"], [0.5, 0.35, 0.15])[0],
        has=tuple(name for name, share in _SHARES.items() if draws.random() < share),
    )
    born = date(INDEX_DATE.year - 1 - traits.age, 1, 1) + timedelta(draws.randrange(365))
    is_new = draws.random() < 0.04
    first_seen = INDEX_DATE - timedelta(draws.randint(310, 350) if is_new else draws.randint(400, 1500))

    diagnosed, died = (_after(years_until(hazard, draws.expovariate(1))) for hazard in hazards(traits))
    if draws.random() < 0.03:
        diagnosed = INDEX_DATE - timedelta(draws.randint(1, 300))
    last_seen = min(died, _after(draws.expovariate(DROP_OUTS_A_YEAR)), LAST_DAY)

    records = [Record(diagnosed, "dementia"), *_records(traits, first_seen, last_seen, draws)]
    records = sorted((record for record in records if record.day <= last_seen), key=lambda each: each.day)
    return Person(number, traits, born, first_seen, last_seen, died if died == last_seen else None, records)


def _after(years: float) -> date:
    return INDEX_DATE + timedelta(int(years * 365.25))


def _records(traits: Traits, first_seen: date, last_seen: date, draws: random.Random) -> list[Record]:
    """A check-up in the year before the index date, and a visit every year."""
    check_up = INDEX_DATE - timedelta(draws.randint(1, 270))
    # FHIR has no observation period, so a visit marks each end of it.
    visits = {first_seen, last_seen, *(check_up + timedelta(365 * year) for year in range(8))}
    records = [Record(day, "visit") for day in sorted(visits)]
    records += [Record(check_up, name) for name in traits.has if name != "delirium"]
    records.append(Record(check_up, "smoking", traits.smoking))
    if "delirium" in traits.has:
        records += [Record(check_up - timedelta(30), "delirium"), Record(check_up, "mmse", 29)]
    if draws.random() < 0.95:
        records.append(Record(check_up, "bmi", traits.bmi))
    # These come after the index date, and so must change no input.
    later = check_up + timedelta(365 * 3)
    records.append(Record(later, "bmi", round(traits.bmi + draws.uniform(-1.5, 1.5), 1)))
    records.append(Record(later, "smoking", "never" if traits.smoking == "never" else "former"))
    if draws.random() < 0.1:
        records.append(Record(later, "diabetes"))
    return records
