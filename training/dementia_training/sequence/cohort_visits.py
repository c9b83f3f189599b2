"""A cohort's visits and their bags of codes, worked out for one part of the database at a time."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dementia_risk.model.sequence.codebook import Code
from dementia_risk.model.sequence.visits import DOMAINS, Ints, Lookup, SequenceRules, Visits, Windows
from dementia_training.sequence.database import Database


class Bagged(NamedTuple):
    """The visits of some rows, as `Histories` holds them, with the meaning of the bags' columns."""

    bounds: Ints
    days_before: Ints
    bags: sparse.csr_array
    codes: list[Code]
    # By concept id, the columns that it is read as.
    reads: dict[int, list[int]]


class _PartBags(NamedTuple):
    lengths: Ints
    days_before: Ints
    bags: sparse.csr_array
    # The concept of each column, and how many of its records are in each domain.
    concepts: Ints
    filed: Ints
    # The concepts as they were recorded, before drugs became their ingredients.
    met: list[int]


def every_visit(database: Database, rules: SequenceRules) -> tuple[Ints, Ints]:
    """The person and day of each visit, in order of both."""
    people, days = [], []
    for part in database.records:
        visits = Visits(part, rules, np.zeros(0, np.int64))
        people.append(visits.person)
        days.append(visits.day)
    return np.concatenate(people), np.concatenate(days)


def count_visits(database: Database, rules: SequenceRules, person: Ints, as_of: Ints) -> Ints:
    """The visits that a model would read of each of the ascending `person`, on their day `as_of`."""
    hidden = np.array(database.markers.dementia_drugs)
    return np.concatenate(
        [
            Visits(part, rules, hidden).count(person[rows], as_of[rows])
            for part, rows in database.records.beside(person)
        ]
    )


def bagged_visits(database: Database, rules: SequenceRules, person: Ints, as_of: Ints) -> Bagged:
    """Those visits themselves. Drugs are read as their ingredients, so a new brand is no new code."""
    hidden = np.array(database.markers.dementia_drugs)
    parts = [
        _part_bags(Visits(part, rules, hidden).windows(person[rows], as_of[rows]), database)
        for part, rows in database.records.beside(person)
    ]
    concepts = np.unique(np.concatenate([part.concepts for part in parts]))
    filed = np.zeros((len(concepts), len(DOMAINS)), np.int64)
    widened = []
    for part in parts:
        columns, bags = concepts.searchsorted(part.concepts), part.bags
        filed[columns] += part.filed
        shape = bags.shape[0], len(concepts)
        indices = columns.astype(bags.indices.dtype)[bags.indices]
        widened.append(sparse.csr_array((bags.data, indices, bags.indptr), shape))
    names = dict(database.vocabulary.rows(concepts.tolist()).select("concept", "name").iter_rows())
    # A concept that is filed in several tables belongs to the commonest.
    codes = [
        Code(concept, DOMAINS[domain], names.get(concept))
        for concept, domain in zip(concepts.tolist(), filed.argmax(1), strict=True)
    ]
    return Bagged(
        bounds=np.append(0, np.concatenate([part.lengths for part in parts]).cumsum()),
        days_before=np.concatenate([part.days_before for part in parts]),
        bags=sparse.vstack(widened, format="csr"),
        codes=codes,
        reads=_reads({concept for part in parts for concept in part.met}, concepts.tolist(), database),
    )


def _part_bags(windows: Windows, database: Database) -> _PartBags:
    records = windows.records
    met = [concept for concept in np.unique(records.concept).tolist() if concept]
    stands_for = {concept: [concept] for concept in met} | database.vocabulary.ingredients_of(met)
    rows, concept = Lookup(stands_for).find(records.concept)
    concepts, column = np.unique(concept, return_inverse=True)
    filed = np.bincount(column * len(DOMAINS) + records.domain[rows], minlength=len(concepts) * len(DOMAINS))
    shape = len(windows.days_before), len(concepts)
    bags = sparse.csr_array((np.ones(len(rows), np.float32), (windows.visit[rows], column)), shape)
    bags.data[:] = 1
    lengths = np.diff(windows.bounds)
    return _PartBags(lengths, windows.days_before, bags, concepts, filed.reshape(-1, len(DOMAINS)), met)


def _reads(met: set[int], concepts: list[int], database: Database) -> dict[int, list[int]]:
    """A product is read even if the data never has it, as long as one of its ingredients is a column."""
    columns = {concept: position for position, concept in enumerate(concepts)}
    related = database.vocabulary.with_descendants(columns.keys() & set(database.vocabulary.ingredients))
    stands_for = {concept: [concept] for concept in met} | database.vocabulary.ingredients_of(related | met)
    return {
        concept: [columns[part] for part in parts if part in columns] for concept, parts in stands_for.items()
    }
