"""From genotype files to a served model. Every outcome here is simulated."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from scipy import special

pytest.importorskip("bed_reader")
pytest.importorskip("cyvcf2")

import dementia_risk
from dementia_training.cohort import read_cohort
from dementia_training.evaluation import auc
from dementia_training.fitting.cross_validation import cross_validate
from dementia_training.fitting.splits import design_for
from dementia_training.genome.simulated import simulate_study
from dementia_training.preprocessing.preparation import fit_preparation
from dementia_training.recipe import read_recipe
from dementia_training.recipe.spec import ValidationSpec
from dementia_training.training import train
from tests.documentation import code_blocks, run_shell
from tests.omics.commands import run
from tests.omics.files import genetics, made_up_sites, read_bed, write_23andme, write_bed, write_vcf
from tests.training.support import recipe

RECIPE = Path("training/recipes/studies/simulated-snps.yaml")


def snp_recipe(file="genotypes.bed", modality=None, filters=None, **keys):
    genotypes = {"file": file, "genotypes": filters or {}, **(modality or {})}
    return recipe(
        **{"person": "id", "inputs": {}, "modalities": {"snps": genotypes}, "learners": ["logistic"]} | keys
    )


def write_study(folder, sites, copies, outcome, write=write_bed):
    """The table lists people in another order than the genotypes do."""
    people = [f"p{number}" for number in range(len(copies))]
    write(folder / "genotypes.bed", sites, copies.astype(float), people)
    pl.DataFrame({"id": people, "impaired": outcome.astype(int)}).reverse().write_csv(folder / "cohort.csv")
    return folder / "cohort.csv"


def held_out_auc(data, own):
    cohort = read_cohort(own, data)
    predictions = cross_validate(cohort, own, design_for(cohort, own.validation)).predictions
    return auc(predictions.observed, predictions.predicted[0])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    simulate_study(folder, 2000, 1200)
    quick = replace(read_recipe(RECIPE), validation=ValidationSpec(folds=3, repeats=1, inner_folds=2))
    return folder, train(quick, folder / "cohort.csv", folder / "model").run


def test_the_report_says_what_genetics_adds(study):
    folder, trained = study
    gain = json.loads((folder / "model/validation.json").read_text())["baselines"]["Age, sex and APOE"][
        "gain"
    ]
    assert gain["low"] > 0
    page = (folder / "model/report.html").read_text()
    assert "What genetics adds" in page and "4 ancestry components" in page
    assert trained.development.parameters == 1202


def test_the_model_asks_only_for_what_it_kept_and_scores_any_genotype_file(study, tmp_path):
    folder, trained = study
    model = dementia_risk.load(folder / "model")
    names = [rule.name for rule in model.manifest.predictors]
    assert names[:3] == ["age", "sex", "chr19_44908684_T_C"] and 5 <= len(names) <= 9

    cohort = pl.read_csv(folder / "cohort.csv")
    table = cohort.join(
        genetics(tmp_path, folder / "genotypes.bed", "--model", folder / "model"),
        on="id",
        maintain_order="left",
    )
    scored = model.score_table(table)
    is_scored = (scored["status"] == "scored").to_numpy()
    assert 0.97 < is_scored.mean() < 1
    expected = trained.behaviour.predict(trained.behaviour.values)[is_scored]
    np.testing.assert_allclose(scored["probability"].filter(is_scored), expected, atol=1e-5)

    sites, copies, _ = read_bed(folder / "genotypes.bed")
    raw = write_23andme(tmp_path / "jo.txt", sites.with_columns(pl.col("position") + 7777), copies[0])
    row = genetics(tmp_path, raw, "--model", folder / "model").row(0, named=True)
    result = model.score({name: (cohort.row(0, named=True) | row)[name] for name in names})
    assert result["probability"] == pytest.approx(scored["probability"][0], abs=1e-6)
    sums = {each["modality"]: each["score"] for each in result["modalities"]}
    assert sums["genotypes"] == pytest.approx(
        sum(each["score"] for each in result["contributions"] if each["input"] in names[2:])
    )
    assert model.score({"age": 75, "sex": "male"})["status"] == "insufficient_data"

    other = write_bed(tmp_path / "other.bed", made_up_sites(3), np.ones((1, 3)), ["a"])
    assert (
        "only 0 of the model's"
        in run("genetics", other, "--model", folder / "model", "-o", tmp_path / "x.csv").output
    )


def test_validate_reads_the_model_s_variants_from_a_new_cohort(study, tmp_path):
    simulate_study(tmp_path, 600, 1200, seed=2)
    result = run(
        "validate",
        study[0] / "model",
        "--data",
        tmp_path / "cohort.csv",
        "--recipe",
        RECIPE,
        "-o",
        tmp_path / "out",
    )
    assert result.exit_code == 0, result.output
    assert json.loads((tmp_path / "out/validation.json").read_text())["auc"]["value"] > 0.65


def test_selection_among_thousands_of_null_variants_finds_nothing(tmp_path):
    random = np.random.default_rng(0)
    data = write_study(
        tmp_path, made_up_sites(3000), random.binomial(2, 0.3, (300, 3000)), random.random(300) < 0.5
    )
    assert held_out_auc(data, snp_recipe(filters={"ancestry_components": 0})) < 0.58


@pytest.mark.parametrize("write", [write_bed, write_vcf])
def test_each_filter_judges_the_training_rows_alone(tmp_path, write):
    random = np.random.default_rng(0)
    outcome, copies = np.arange(800) % 2 == 1, random.binomial(2, 0.4, (800, 40)).astype(float)
    copies[:60, 0] = np.nan  # often missing
    copies[:400, 1] = np.arange(400) < 4  # rare, but only among the training rows
    copies[~outcome, 2] = 1  # controls out of equilibrium
    copies[outcome, 3] = 1  # cases may be
    copies[400:, 4] = np.nan  # missing only among the test rows
    copies[7, 20:] = np.nan  # a failed sample
    sites = made_up_sites(40)
    sites[5, "chromosome"] = "X"
    own = snp_recipe(filters={"p_value": 1})
    cohort = read_cohort(own, write_study(tmp_path, sites, copies, outcome, write))
    view, sample = fit_preparation(cohort, np.arange(400, 800), own, seed=1)
    assert view.columns.tolist() == [3, 4, *range(6, 40)]
    assert len(sample.outcome) == 399


def test_an_interaction_on_real_genotypes_needs_a_learner_that_can_see_it(shared, tmp_path):
    sites, copies, _ = read_bed(shared / "data/genetics/kg1000_ad_variants/ad68_grch38.bed")
    first, second = np.argsort(np.abs((copies == 1).mean(axis=0) - 0.5))[:2]
    risk = special.expit(np.where((copies[:, first] == 1) != (copies[:, second] == 1), 1, -1))
    data = write_study(tmp_path, sites, copies, np.random.default_rng(0).random(len(risk)) < risk)
    filters = {"p_value": 1, "keep": 68, "hardy_weinberg_p": 0}
    folds = {"method": "hold-out", "inner_folds": 2}
    found = {
        name: held_out_auc(data, snp_recipe(filters=filters, learners=[name], validation=folds))
        for name in ("logistic", "mdr", "tree-bayes")
    }
    assert found["logistic"] < 0.56 and found["mdr"] > 0.69 and found["tree-bayes"] > 0.65


def test_neighbours_impute_in_the_graph_and_the_recipe_must_allow_their_rows(tmp_path):
    random = np.random.default_rng(0)
    copies = np.where(
        random.random((500, 12)) < 0.8, random.binomial(2, 0.4, (500, 1)), random.binomial(2, 0.4, (500, 12))
    )
    outcome = random.random(500) < special.expit(copies.mean(axis=1) * 2 - 2)
    data = write_study(
        tmp_path, made_up_sites(12), np.where(random.random(copies.shape) < 0.02, np.nan, copies), outcome
    )
    own = snp_recipe(modality={"impute": "neighbours"}, validation={"method": "hold-out"})
    assert "holds rows of the training data" in train(own, data, tmp_path / "refused").run.refusals[0]
    allowed = replace(own, allow=replace(own.allow, training_rows="Simulated."))
    trained = train(allowed, data, tmp_path / "model").run
    assert trained.manifest and any("gives no age or sex or APOE" in caution for caution in trained.cautions)

    model = dementia_risk.load(tmp_path / "model")
    lacking = next(rule.name for rule in model.manifest.predictors if rule.optional)
    imputed = []
    for count in (0, 2):
        patient = {rule.name: count for rule in model.manifest.predictors}
        none, two, missing = (model.score(patient | {lacking: value})["score"] for value in (0, 2, None))
        imputed.append(2 * (missing - none) / (two - none))
    assert imputed[0] < 0.4 and imputed[1] > 1.4  # the mean is 0.8


def test_the_documented_examples(tmp_path):
    simulate_study(tmp_path, 500, 100)
    (tmp_path / "snps.yaml").write_text(code_blocks("docs/genetics.md", "yaml")[0])
    run_shell("export DEMENTIA_RISK_JOBS=1\n" + "".join(code_blocks("docs/genetics.md", "sh")), tmp_path)
    assert 0.3 < pl.read_csv(tmp_path / "genetics.csv")["apoe_e4_carrier"].mean() < 0.6
    assert "chr19_44908684_T_C" in pl.read_csv(tmp_path / "variants.csv").columns
