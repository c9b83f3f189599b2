import datetime

import msgspec
import polars as pl

from dementia_training.recipe import Recipe
from dementia_training.sequence import simulated
from dementia_training.sequence.cohort import draw_cohort
from dementia_training.sequence.database import read_database
from dementia_training.sequence.reading import checked

AS_OF = "2017-12-31"
SMALL_LSTM = {"lstm": {"hidden": 16, "embedding": 8, "learning_rate": 0.02, "patience": 4}}


def recipe(omop=None, **keys):
    """For the simulated database: two years from its index date, or else the next visit."""
    omop = {"outcome_concepts": [simulated.ALZHEIMERS], **(omop or {})}
    outcome = {"description": "Alzheimer's disease"}
    if omop.get("target") != "next_visit":
        omop = {"index_date": simulated.INDEX_DATE} | omop
        outcome["horizon_years"] = simulated.HORIZON_YEARS
    stated = {"id": "record", "outcome": outcome, "omop": omop, "validation": {"method": "hold-out"}}
    return msgspec.convert(stated | keys, Recipe)


class Frames(dict):
    """OMOP tables in memory, by name."""

    def has(self, table):
        return table in self

    def batches(self, table, columns):
        yield self[table]


def drawn_from(tables, recipe):
    recipe = checked(recipe, study=True)
    return draw_cohort(read_database(Frames(tables), recipe.omop), recipe, recipe.omop)


def day(text):
    return datetime.date.fromisoformat(text)


def event(concept_id, date, domain="condition", **more):
    return {"domain": domain, "concept_id": concept_id, "date": date, **more}


def patient(*planted, **inputs):
    """Six visits of noise, with the planted conditions at the third and the next."""
    dates = [f"2017-{month:02}-10" for month in range(1, 12, 2)]
    events = [event(simulated.CONDITIONS + at, date) for at, date in enumerate(dates)]
    events += [
        event(simulated.MEASUREMENTS, dates[1], "measurement"),
        event(simulated.PRODUCTS, dates[4], "drug"),
    ]
    events += [event(concept, date) for concept, date in zip(planted, dates[2:], strict=False)]
    return {"age": 75, "sex": "female", "as_of": AS_OF, "events": events} | inputs


def timeline_of(tables, person):
    """A person's rows as JSON events, read without the product's readers."""
    events = []
    for table, domain, date in (
        ("condition_occurrence", "condition", "condition_start_date"),
        ("measurement", "measurement", "measurement_date"),
        ("drug_exposure", "drug", "drug_exposure_start_date"),
        ("procedure_occurrence", "procedure", "procedure_date"),
    ):
        rows = (
            tables[table]
            .filter(person_id=person)
            .select(f"{domain}_concept_id", pl.col(date).cast(pl.String))
        )
        events += [event(*row, domain) for row in rows.iter_rows()]
    row = tables["person"].filter(person_id=person).row(0, named=True)
    sex = "male" if row["gender_concept_id"] == 8507 else "female"
    return {"age": 2017 - row["year_of_birth"], "sex": sex, "as_of": AS_OF, "events": events}


SIMULATED_CAUTION = "Trained on simulated data: not for the care of patients."
