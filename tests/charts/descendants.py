"""Made-up OMOP tables in which only concept_ancestor shows what each diagnosis is."""

import polars as pl

from dementia_risk.records.populations import open_population
from tests.charts.fhir import AS_OF


def table(columns, *rows):
    return pl.DataFrame(rows, schema=columns.split(), orient="row")


TABLES = {
    "person": table("person_id gender_concept_id year_of_birth", *((n, 8532, 1949) for n in (1, 2, 3, 4))),
    "condition_occurrence": table(
        "person_id condition_concept_id condition_start_date",
        *((n, 10 + n, "2020-01-01") for n in (1, 2, 3, 4)),
    ),
    "concept": table(
        "concept_id concept_name vocabulary_id concept_code",
        (11, "Morbus X", "Local", "X"),
        (12, "Morbus Y", "Local", "Y"),
        (13, "Gestational diabetes", "Local", "G"),
        (14, "Morbus Z", "Local", "Z"),
        (20, "Alzheimer's disease", "SNOMED", "26929004"),
        (21, "The same code in another vocabulary", "Local", "26929004"),
    ),
    # Diabetes (201826) is listed by its id, and Alzheimer's disease by its code.
    "concept_ancestor": table(
        "ancestor_concept_id descendant_concept_id", (20, 11), (201826, 12), (201826, 13), (21, 14)
    ),
}
EXPECTED = [{"dementia"}, {"diabetes"}, set(), set()]


def sets_in(source):
    [batch] = open_population(source, AS_OF).batches()
    return [set(timeline.events) for timeline in batch.timelines]
