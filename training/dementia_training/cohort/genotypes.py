"""A file of genotypes as a block of a cohort. Calls stay packed, and on disk where the file is a .bed."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs
from scipy import stats

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_risk.records.genotypes.apoe import find_apoe
from dementia_risk.records.genotypes.genotypes import Genotypes, Sites
from dementia_risk.records.genotypes.model_inputs import input_names
from dementia_risk.records.genotypes.packed import (
    Packed,
    allele_frequency,
    count_genotypes,
    sum_by_person,
    unpack,
)
from dementia_training.cohort.cohort import Cohort, Rows, Shortlist
from dementia_training.errors import CohortError
from dementia_training.genome.association import ancestry_components, association
from dementia_training.genome.quality import out_of_equilibrium
from dementia_training.recipe.input_rules import FEWEST_LACKING, fitted_rule
from dementia_training.recipe.inputs import GenotypeFilters, InputSpec

DEFAULT_COMPONENTS = 4
# The components of a smaller panel would soak up the variants' own effects.
FEWEST_FOR_ANCESTRY = 1000


@dataclass(frozen=True)
class GenotypeBlock:
    modality: str
    filters: GenotypeFilters
    packed: Packed
    # By variant, in ASCII, which workers can share: the input's name (empty if it is no candidate) and rsID.
    names: np.ndarray
    rsids: np.ndarray
    apoe: Sites
    # By person in the file.
    missing_share: Floats
    # By row of the cohort, the person's place in the file.
    sample: Rows
    # What reading the file left out, for the report.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, modality: str, genotypes: Genotypes, filters: GenotypeFilters, sample: Rows
    ) -> "GenotypeBlock":
        """Candidates are the autosomal variants, whose filters do not depend on sex."""
        sites, people = genotypes.sites, len(genotypes.people)
        names = input_names(sites)
        is_candidate = (
            sites["chromosome"].str.contains(r"^\d+$") & names.is_first_distinct() & names.is_not_null()
        )
        is_candidate = is_candidate.fill_null(False)
        if not is_candidate.any():
            raise CohortError(f"{genotypes.path} has no autosomal variant with a position and two alleles.")
        packed = genotypes.packed
        # Women have no calls on Y, so only the candidates count.
        worth = np.outer(is_candidate.to_numpy(), [0, 0, 0, 1 / is_candidate.sum()])
        apoe = np.intersect1d(find_apoe(genotypes)["site"], is_candidate.arg_true()).astype(np.intp)
        ascii_names, rsids = (
            np.array(column.fill_null("").to_list(), "S")
            for column in (names.set(~is_candidate, None), sites["rsid"])
        )
        missing_share = sum_by_person(packed, worth, people)[0]
        notes = tuple(genotypes.worded_notes())
        return cls(modality, filters, packed, ascii_names, rsids, apoe, missing_share, sample, notes)

    def __len__(self) -> int:
        return len(self.packed)

    def subset(self, rows: Rows) -> "GenotypeBlock":
        return replace(self, sample=self.sample[rows])

    def values(self, rows: Rows, columns: Rows) -> Floats:
        return unpack(self.packed[columns], len(self.missing_share)).T[self.sample[rows]]

    def shortlist(self, cohort: Cohort, rows: Rows, weight: Floats, seed: int) -> Shortlist:
        """The variants that pass the filters and go most with the outcome in these rows, and APOE's."""
        filters = self.filters
        is_usable = self.missing_share[self.sample[rows]] <= filters.person_missing + 1e-9
        if is_usable.mean() < 0.5:
            raise CohortError(
                f"{self.modality}: most people lack over {filters.person_missing:.0%} of their calls. "
                "Check the file, or raise `person_missing` under `genotypes`."
            )
        # A person's several rows are one observation of their genotypes.
        people, person = np.unique(self.sample[rows[is_usable]], return_inverse=True)
        own_weight = np.bincount(person, weight[is_usable]).astype(float)
        outcome = np.bincount(person, (weight * cohort.outcome[rows])[is_usable]) / own_weight
        sites, counts, flow = self._pass_filters(people, (outcome == 0) | (cohort.kind != "risk"))

        components = filters.ancestry_components
        if components is None:
            components = DEFAULT_COMPONENTS if len(sites) >= FEWEST_FOR_ANCESTRY else 0
        ancestry = ancestry_components(self.packed, sites, counts, people, components, seed)
        chi_square = association(self.packed, sites, counts, people, outcome, own_weight, ancestry)
        associated = int(np.count_nonzero(chi_square >= stats.chi2.isf(filters.p_value, 1)))
        best = sites[np.argsort(-chi_square, kind="stable")[: max(1, min(filters.keep, associated))]]
        apoe = self.apoe[np.isin(self.apoe, sites)]
        columns = np.union1d(best, apoe)
        left_out = len(np.unique(self.sample[rows])) - len(people)
        note = (
            f"{self.modality}, in the final fit: {left_out:,} people were left out of training for missing "
            f"calls. Of {flow}. With {ancestry.shape[1]} ancestry components, {associated:,} had p ≤ "
            f"{filters.p_value:g}, and {len(columns):,} were kept{' with APOE' if len(apoe) else ''}. The "
            f"genomic inflation factor was {np.median(chi_square) / stats.chi2.median(1):.2f}. Every fold "
            "repeated this on its own rows."
        )
        note = " ".join([note, *self.notes])
        return Shortlist(
            columns, self._rules(cohort, columns, required=np.r_[best[0], apoe]), is_usable, note
        )

    def _pass_filters(self, people: Rows, is_control: np.ndarray) -> tuple[Sites, np.ndarray, str]:
        everyone = np.arange(len(self.missing_share))
        controls = count_genotypes(self.packed, np.isin(everyone, people[is_control]))
        counts = controls + count_genotypes(self.packed, np.isin(everyone, people[~is_control]))
        frequency, filters = allele_frequency(counts), self.filters
        passes = self.names != b""
        flow = f"{passes.sum():,} autosomal variants"
        for name, meets in (
            ("missingness", 1 - counts.sum(axis=1) / len(people) <= filters.variant_missing + 1e-9),
            (
                "allele frequency",
                np.minimum(frequency, 1 - frequency) >= max(filters.minor_allele_frequency, 1e-9),
            ),
            ("Hardy-Weinberg equilibrium", ~out_of_equilibrium(controls, filters.hardy_weinberg_p)),
        ):
            passes &= meets
            flow += f", {passes.sum():,} passed on {name}"
        if not passes.any():
            raise CohortError(
                f"{self.modality}: of {flow}. Check the file, or ease the limits under `genotypes`."
            )
        return np.flatnonzero(passes), counts[passes], flow

    def _rules(self, cohort: Cohort, columns: Rows, required: Rows) -> list[Input]:
        """Calls may be missing if validation covered that, but a patient without genotypes gets no score."""
        values = self.values(cohort.rows, columns)
        may_lack = cohort.count_people(np.isnan(values.sum(axis=1))) >= FEWEST_LACKING
        fitted = partial(
            fitted_rule, spec=InputSpec(), weight=cohort.weights(cohort.rows).population, person=cohort.person
        )
        return [
            structs.replace(
                fitted(self._rule(column), values=own), optional=may_lack and column not in required
            )
            for column, own in zip(columns, values.T, strict=True)
        ]

    def apoe_columns(self) -> list[tuple[Input, Floats]]:
        values = self.values(np.arange(len(self.sample)), self.apoe)
        return [(self._rule(column), own) for column, own in zip(self.apoe, values.T, strict=True)]

    def _rule(self, column: int) -> Input:
        name, rsid = self.names[column].decode(), self.rsids[column].decode()
        place, _, counted = name.rsplit("_", 2)
        label = f"{rsid or place.replace('_', ':')}, copies of {counted}"
        return Input(name=name, type="integer", label=label, valid=(0, 2), modality=self.modality)
