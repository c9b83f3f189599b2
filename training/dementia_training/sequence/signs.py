"""Finds dementia, its drugs and memory complaints as the service does, and by a recipe's lists."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from dementia_risk.model.sequence.codebook import Markers
from dementia_risk.records.omop.events import with_meanings
from dementia_risk.records.omop.tables import EVENT_TABLES, OmopSource, Part
from dementia_risk.records.omop.vocabulary import Vocabulary, concepts_of
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.vocabulary import SiteVocabulary

_SETS = ("dementia", "dementia_drugs", "memory_complaint")


class Signs:
    def __init__(self, source: OmopSource, used: set[int], spec: OmopSpec) -> None:
        self._spec = spec
        self._found: dict[str, set[int]] = defaultdict(set)
        for name in _SETS:
            self._found[name].update(map(int, code_sets().sets[name].codes["omop"].split()))
        self._found["dementia"].update(spec.dementia_concepts or ())
        self._found["dementia_drugs"].update(spec.dementia_drug_concepts or ())
        listed = {*spec.outcome_concepts, *spec.entry_concepts, *(spec.drug_classes or ())}
        self.vocabulary = SiteVocabulary(source, used, listed.union(*self._found.values()))
        self._meanings = Vocabulary(concepts_of(self.vocabulary.rows([*used, *self.vocabulary.ingredients])))
        for ingredient in self.vocabulary.ingredients:
            self._note("drug", ingredient)
        # Products that nothing names, any of which might be a dementia drug. Eras hold ingredients, whose
        # concept ids the code set lists.
        self.nameless_drugs: set[int] = set()

    def _note(self, domain: str, concept: int) -> None:
        for name in self._meanings.meaning(domain, concept, 0, "", False).sets:
            self._found[name].add(concept)

    def dementia_rows(self, part: Part) -> Iterator[pl.DataFrame]:
        """The rows that show known dementia. Notes on the way what the part's concepts mean."""
        for table, domain in EVENT_TABLES.items():
            if table not in part or domain not in ("condition", "drug", "observation"):
                continue
            rows = with_meanings(part[table], domain, self._meanings)
            is_drug, is_diagnosis = (
                pl.col("sets").list.contains(name) for name in ("dementia_drugs", "dementia")
            )
            yield rows.filter(is_drug | is_diagnosis)
            coded = rows.filter(pl.col("concept") != 0)
            # A source value speaks for the whole concept only of a drug: an ICD code may map to several.
            self._found["dementia_drugs"].update(coded.filter(is_drug)["concept"].unique())
            for concept in coded.filter(pl.col("sets").list.len() > 0)["concept"].unique():
                self._note(domain, concept)
            if table == "drug_exposure" and not self._spec.dementia_drug_concepts:
                self.nameless_drugs.update(coded.drop_nulls("unmapped")["concept"].unique())

    def markers(self) -> Markers:
        spec, below = self._spec, self.vocabulary.with_descendants
        outcome, entry = (
            below(listed) if spec.descendants else listed
            for listed in (spec.outcome_concepts, spec.entry_concepts)
        )
        dementia, drugs, complaints = (below(self._found[name]) for name in _SETS)
        return Markers(
            outcome=tuple(sorted(outcome)),
            dementia=tuple(sorted(dementia)),
            dementia_drugs=tuple(sorted(drugs)),
            impairment=tuple(sorted(complaints)),
            entry=tuple(sorted(entry)),
        )
