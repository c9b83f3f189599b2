"""Genotype filters and association tests, against PLINK's outputs and plain regressions."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

pytest.importorskip("bed_reader")

from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.genotypes.packed import allele_frequency, count_genotypes, pack, unpack
from dementia_training.genome.association import ancestry_components, association
from dementia_training.genome.quality import hardy_weinberg_p, out_of_equilibrium
from dementia_training.genome.simulated import EFFECTS, simulate_study


def plink_column(path, name):
    header, *rows = (line.split() for line in path.read_text().splitlines())
    return np.array([float(row[header.index(name)]) for row in rows])


@pytest.mark.parametrize(("oracle", "failing"), [("all2504", 20), ("eur503", 0)])
def test_frequencies_missingness_and_equilibrium_agree_with_plink(shared, oracle, failing):
    folder = shared / "data/genetics/kg1000_ad_variants"
    panel = pl.read_csv(folder / "populations_2504.panel", separator="\t", truncate_ragged_lines=True)
    chosen = panel.filter(super_pop="EUR") if oracle == "eur503" else panel
    genotypes = open_genotypes(folder / "ad68_grch38.bed")
    counts = count_genotypes(genotypes.packed, np.isin(genotypes.people, chosen["sample"]))
    output = folder / "oracle" / oracle
    # PLINK prints four digits.
    np.testing.assert_allclose(
        allele_frequency(counts), plink_column(output.with_suffix(".frq"), "MAF"), rtol=5e-4
    )
    np.testing.assert_allclose(
        hardy_weinberg_p(counts), plink_column(output.with_suffix(".hwe"), "P"), rtol=5e-4
    )
    np.testing.assert_array_equal(
        len(chosen) - counts.sum(axis=1), plink_column(output.with_suffix(".lmiss"), "N_MISS")
    )
    assert out_of_equilibrium(counts, 1e-6).sum() == failing


@given(st.lists(st.tuples(*[st.integers(0, 60)] * 3), min_size=1), st.sampled_from([0, 1e-6, 1e-3, 0.05]))
def test_the_quick_screen_gives_the_exact_test_s_verdict(counts, limit):
    counts = np.array(counts)
    np.testing.assert_array_equal(out_of_equilibrium(counts, limit), hardy_weinberg_p(counts) < limit)


def test_association_is_the_regression_on_ancestry_and_genotype():
    random = np.random.default_rng(0)
    copies = random.binomial(2, random.uniform(0.05, 0.9, (30, 1)), (30, 503))
    copies[10:][random.random((20, 503)) < 0.05] = -1
    people = np.flatnonzero(random.random(503) < 0.8)
    ancestry, packed = random.normal(size=(len(people), 2)), pack(copies)
    outcome = (random.normal(size=len(people)) + ancestry[:, 0] + copies[0, people] > 1).astype(float)
    counts = count_genotypes(packed, np.isin(np.arange(503), people))
    found = association(packed, np.arange(30), counts, people, outcome, np.ones(len(people)), ancestry)

    def residual(values):
        design = np.column_stack([np.ones(len(people)), ancestry])
        return values - design @ np.linalg.lstsq(design, values)[0]

    calls = unpack(packed, 503)[:, people]
    calls = np.where(np.isnan(calls), np.nanmean(calls, axis=1)[:, None], calls)
    expected = [(len(people) - 3) * stats.pearsonr(residual(own), residual(outcome))[0] ** 2 for own in calls]
    np.testing.assert_allclose(found[:10], expected[:10], atol=1e-4)
    # The mean that fills a gap is rounded to 1/128 of a copy.
    np.testing.assert_allclose(np.sqrt(found), np.sqrt(expected), atol=0.01)


def test_ancestry_components_remove_the_inflation_and_keep_the_true_effects(tmp_path):
    cohort = simulate_study(tmp_path, 3000, 3000)
    packed, people = open_genotypes(tmp_path / "genotypes.bed").packed, np.arange(3000)
    counts, outcome = count_genotypes(packed, people >= 0), cohort["alzheimers"].to_numpy().astype(float)

    def tested(components):
        ancestry = ancestry_components(packed, people, counts, people, components, seed=1)
        return association(packed, people, counts, people, outcome, np.ones(3000), ancestry)

    assert np.median(tested(0)) / stats.chi2.median(1) > 2
    assert np.median(adjusted := tested(4)) / stats.chi2.median(1) == pytest.approx(1, abs=0.12)
    assert set(np.argsort(-adjusted)[: len(EFFECTS)]) == set(range(len(EFFECTS)))
