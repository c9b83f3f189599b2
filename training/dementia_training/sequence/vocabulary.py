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


def _batches(source: OmopSource, table: str) -> Iterable[pl.DataFrame]:
    """To be narrowed as they are read, because a whole vocabulary has tens of millions of rows."""
    if source.has(table):
        return read(source, table)
    return [typed(table, pl.DataFrame(schema=dict.fromkeys(FIELDS[table].values(), pl.String)))]


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """Filtered text still holds on to that of its whole batch. A copy lets the batch go."""
    return rows.with_columns(pl.col(pl.String) + "")


class SiteVocabulary:
    """Without the tables, a concept has no name and no relatives, and stands for itself."""

    def __init__(self, source: OmopSource, used: Collection[int], listed: Collection[int]) -> None:
        """`used` are the concepts in the data; `listed` are those whose descendants will be asked for."""
        is_ingredient = pl.col("kind") == "Ingredient"
        is_named = _among("concept", used) | is_ingredient
        system = pl.col("system").cast(pl.Enum(list(FHIR_SYSTEMS)), strict=False)
        named, coded = [], []
        for batch in _batches(source, "concept"):
            rows = batch.filter(pl.col("concept") != 0)
            named.append(_copied(rows.filter(is_named)))
            # Of the millions that the data never uses, only the code by which FHIR may send them is kept.
            coded.append(_copied(rows.select("concept", system, "code").drop_nulls("system")))
        self._concepts, self._codes = pl.concat(named).unique("concept"), pl.concat(coded)
        self.ingredients = self._concepts.filter(is_ingredient)["concept"].to_list()
        is_wanted = _among("ancestor_concept", [*listed, *self.ingredients])
        lineage = pl.concat(batch.filter(is_wanted) for batch in _batches(source, "concept_ancestor"))
        has_code = pl.col("concept").is_in(self._codes["concept"].implode())
        self._lineage = lineage.filter(_among("concept", [*used, *self.ingredients]) | has_code)
        self._ingredients = self._lineage.filter(_among("ancestor_concept", self.ingredients))
        is_mapping = (pl.col("name") == "Maps to") & (pl.col("code") == "")
        self._mappings = pl.concat(
            batch.filter(is_mapping).select("concept", "target_concept")
            for batch in _batches(source, "concept_relationship")
        )
        self.has_lineage = not self._lineage.is_empty()

    def rows(self, concepts: Iterable[int]) -> pl.DataFrame:
        """The `concept` table's rows for these concepts, which are in the data or are ingredients."""
        return self._concepts.filter(_among("concept", concepts))

    def with_descendants(self, concepts: Collection[int]) -> set[int]:
        """These listed concepts or ingredients, and all that lie below them."""
        return {*concepts, *self._lineage.filter(_among("ancestor_concept", concepts))["concept"]}

    def ingredients_of(self, concepts: Iterable[int]) -> dict[int, list[int]]:
        """The ingredients of those of the concepts that are drugs."""
        pairs = self._ingredients.filter(_among("concept", concepts))
        return dict(pairs.group_by("concept").agg(pl.col("ancestor_concept").unique().sort()).iter_rows())

    def code_map(self, concepts: Collection[int]) -> dict[str, dict[str, tuple[int, ...]]]:
        """Every code that is one of these concepts, or maps to one."""
        own = pl.Series(list(concepts), dtype=pl.Int64)
        pairs = pl.concat([pl.DataFrame({"concept": own, "target_concept": own}), self._mappings])
        rows = self._codes.join(pairs.filter(_among("target_concept", concepts)), on="concept")
        rows = rows.group_by("system", "code").agg(pl.col("target_concept").unique().sort()).sort("code")
        return {
            address: {code: tuple(targets) for _, code, targets in found.iter_rows()}
            for system, address in FHIR_SYSTEMS.items()
            if len(found := rows.filter(system=system))
        }
