"""The site's vocabulary tables: descendants, ingredients, names, and the codes that FHIR would use."""

from collections.abc import Collection, Iterable

import polars as pl

from dementia_risk.records.omop.tables import FIELDS, OmopSource, read, typed

# By vocabulary_id, in order of preference: standard vocabularies first.
FHIR_SYSTEMS = {
    "SNOMED": "http://snomed.info/sct",
    "RxNorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "LOINC": "http://loinc.org",
    "CPT4": "http://www.ama-assn.org/go/cpt",
    "HCPCS": "https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets",
    "ICD10PCS": "http://www.cms.gov/Medicare/Coding/ICD10",
    "CVX": "http://hl7.org/fhir/sid/cvx",
    "ICD10CM": "http://hl7.org/fhir/sid/icd-10-cm",
    "ICD10": "http://hl7.org/fhir/sid/icd-10",
    "ICD9CM": "http://hl7.org/fhir/sid/icd-9-cm",
}


def _among(column: str, ids: Iterable[int]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(ids), dtype=pl.Int64).implode())


def _rows(source: OmopSource, table: str, wanted: pl.Expr) -> pl.DataFrame:
    """Filtered as they are read, because a whole vocabulary has tens of millions."""
    if not source.has(table):
        return typed(table, pl.DataFrame(schema=dict.fromkeys(FIELDS[table].values(), pl.String)))
    return pl.concat(batch.filter(wanted) for batch in read(source, table))


class SiteVocabulary:
    """Without the tables, a concept has no name and no relatives, and stands for itself."""

    def __init__(self, source: OmopSource, used: Collection[int], listed: Collection[int]) -> None:
        """`used` are the concepts in the data; `listed` are those whose descendants will be asked for."""
        is_ingredient = pl.col("kind") == "Ingredient"
        is_wanted = _among("concept", used) | is_ingredient | pl.col("system").is_in(list(FHIR_SYSTEMS))
        self._concepts = _rows(source, "concept", is_wanted & (pl.col("concept") != 0)).unique("concept")
        self.ingredients = self._concepts.filter(is_ingredient)["concept"].to_list()
        self._lineage = _rows(
            source, "concept_ancestor", _among("ancestor_concept", [*listed, *self.ingredients])
        )
        self._lineage = self._lineage.filter(_among("concept", [*used, *self._concepts["concept"]]))
        is_mapping = (pl.col("name") == "Maps to") & (pl.col("code") == "")
        self._mappings = _rows(source, "concept_relationship", is_mapping).select("concept", "target_concept")
        self.has_lineage = not self._lineage.is_empty()

    def rows(self, concepts: Iterable[int]) -> pl.DataFrame:
        return self._concepts.filter(_among("concept", concepts))

    def with_descendants(self, concepts: Collection[int]) -> set[int]:
        return {*concepts, *self._lineage.filter(_among("ancestor_concept", concepts))["concept"]}

    def ingredients_of_drugs(self) -> dict[int, list[int]]:
        pairs = self._lineage.filter(_among("ancestor_concept", self.ingredients))
        return dict(pairs.group_by("concept").agg(pl.col("ancestor_concept").unique().sort()).iter_rows())

    def code_map(self, concepts: Collection[int]) -> dict[str, dict[str, tuple[int, ...]]]:
        """Every code that is one of these concepts, or maps to one."""
        own = pl.Series(list(concepts), dtype=pl.Int64)
        pairs = pl.concat([pl.DataFrame({"concept": own, "target_concept": own}), self._mappings])
        rows = self._concepts.join(pairs.filter(_among("target_concept", concepts)), on="concept")
        rows = rows.group_by("system", "code").agg(pl.col("target_concept").unique().sort()).sort("code")
        return {
            address: {code: tuple(targets) for _, code, targets in found.iter_rows()}
            for system, address in FHIR_SYSTEMS.items()
            if len(found := rows.filter(system=system))
        }
