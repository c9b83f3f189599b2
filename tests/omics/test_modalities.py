"""Tables joined by person, and the grid of their combinations. All the data is simulated."""

import json

import msgspec
import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import dementia_risk
from dementia_risk.errors import DementiaRiskError
from dementia_training.cohort import read_cohort
from dementia_training.preprocessing.preparation import fit_preparation
from dementia_training.recipe import Recipe
from dementia_training.runs.compare_modalities import nine_metrics
from dementia_training.runs.modality_baselines import WITHOUT_DIAGNOSTIC_TESTS
from dementia_training.training import train
from tests.documentation import code_blocks
from tests.omics.commands import run

PEOPLE = 360


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files of the example in docs/modalities.md. Each lists people in its own order."""
    folder, random = tmp_path_factory.mktemp("modalities"), np.random.default_rng(0)
    ids, stage, site = (
        [f"s{number}" for number in range(PEOPLE)],
        np.arange(PEOPLE) % 3,
        np.arange(PEOPLE) % 2,
    )
    table = {
        "patient": ids,
        "diagnosis": np.array(["CN", "MCI", "Dementia"])[stage],
        "site": np.array(["Kuopio", "Lodz"])[site],
    }
    table |= {
        "gsm": [f"GSM{number}" for number in range(PEOPLE)],
        "mmse": 28 - 3 * stage + random.integers(-2, 3, PEOPLE),
    }
    pl.DataFrame(table).write_csv(folder / "cohort.csv")

    head = random.normal(1.5e6, 1.5e5, PEOPLE)
    volumes = {
        side + "-Hippocampus": head / 400 - 250 * stage + random.normal(0, 500, PEOPLE)
        for side in ("Left", "Right")
    }
    (folder / "freesurfer").mkdir()
    aseg = pl.DataFrame({"Measure:volume": ids, **volumes, "EstimatedTotalIntraCranialVol": head})
    aseg[6:].sample(fraction=1, shuffle=True, seed=1).write_csv(
        folder / "freesurfer/aseg.tsv", separator="\t"
    )

    values = random.normal(8, 1, (120, PEOPLE)) + random.normal(0, 1, (120, 1)) * site
    values[:8] += 0.3 * stage
    rows = ["\t".join(map(str, [f"p{probe}", *own[::-1]])) for probe, own in enumerate(values)]
    header = ["!Series_title\tx", "!series_matrix_table_begin", "\t".join(["ID_REF", *table["gsm"][::-1]])]
    (folder / "series_matrix.txt").write_text("\n".join([*header, *rows, "!series_matrix_table_end"]))
    (folder / "platform.annot").write_text(
        "ID\tGene symbol\n" + "".join(f"p{probe}\tG{probe // 2}\n" for probe in range(120))
    )
    quick = code_blocks("docs/modalities.md", "yaml")[0].replace(
        "validation: {", "validation: {repeats: 1, inner_folds: 2, "
    )
    (folder / "recipe.yaml").write_text(quick)
    return folder


def documented(folder, **changes):
    content = msgspec.yaml.decode((folder / "recipe.yaml").read_text())
    for name, own in changes.pop("modalities", {}).items():
        content["modalities"][name] |= own
    return msgspec.convert(content | changes, Recipe)


def test_the_grid(folder, tmp_path):
    result = run(
        "compare", folder / "recipe.yaml", "--data", folder / "cohort.csv", "-o", tmp_path, "--jobs", 1
    )
    assert result.exit_code == 0 and "MCC" in result.output, result.output
    cells = json.loads((tmp_path / "comparison.json").read_text())["grid"]
    grid = {(cell["contrast"], cell["validation"], *cell["modalities"]): cell for cell in cells}
    designs = ["5-fold cross-validation by person", "from Lodz to Kuopio", "from Kuopio to Lodz"]
    fair = [("mri",), ("expression",), ("mri", "expression")]
    apart = [("cognition",), ("mri", "expression", "cognition")]
    assert set(grid) == {
        (contrast, design, *own)
        for contrast in ("AD/CN", "AD/MCI", "MCI/CN")
        for design in designs
        for own in fair + apart
    }
    assert all(
        len(cell["figures"]) == 9 and cell["in_diagnosis"] == (key[2:] in apart) for key, cell in grid.items()
    )

    mri, expression, both, cognition = (
        grid["AD/CN", designs[0], *own]["figures"]["auc"] for own in [*fair, apart[0]]
    )
    assert min(mri, expression) > 0.7 and max(mri, expression) < both < cognition
    assert grid["AD/CN", designs[0], "mri"]["people"] == [118, 118]
    assert "Highest: mri + expression," in result.output and "Highest: cognition" not in result.output


def test_nine_metrics_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    outcome, weight = (random.random(200) < 0.3).astype(float), random.uniform(0.5, 2, 200)
    predicted = (outcome + random.normal(size=(3, 200)) + 2) / 8

    def reference(own):
        pair, weighted = (outcome, own > 0.3), {"sample_weight": weight}
        recalls = metrics.recall_score(*pair, average=None, **weighted)
        return [
            metrics.accuracy_score(*pair, **weighted),
            *recalls[::-1],
            metrics.precision_score(*pair, **weighted),
            metrics.f1_score(*pair, **weighted),
            np.sqrt(recalls.prod()),
            metrics.roc_auc_score(outcome, own, **weighted),
            metrics.matthews_corrcoef(*pair, **weighted),
            metrics.balanced_accuracy_score(*pair, **weighted),
        ]

    found = list(nine_metrics(outcome, predicted, weight, 0.3).values())
    np.testing.assert_allclose(found, np.mean([reference(own) for own in predicted], axis=0))
    assert nine_metrics(outcome, predicted, weight, -9)["matthews_correlation"] == 0


def test_a_served_model_asks_for_what_it_kept_and_sums_by_modality(folder, tmp_path):
    recipe = documented(folder, allow={"likely_leak": "The MMSE."}, validation={"method": "hold-out"})
    trained = train(recipe, folder / "cohort.csv", tmp_path / "model").run
    assert WITHOUT_DIAGNOSTIC_TESTS in trained.baselines
    assert any("cognition went into the diagnosis" in limit for limit in trained.manifest.limits)
    genes = {rule.name for rule in trained.manifest.inputs if rule.modality == "expression"}
    assert 3 <= len(genes & {f"gene_G{number}" for number in range(4)}) <= len(genes) <= 6

    run("measures", folder / "freesurfer", "-o", tmp_path / "mri.csv")
    run(
        "measures",
        folder / "series_matrix.txt",
        "--probes",
        folder / "platform.annot",
        "-o",
        tmp_path / "genes.csv",
    )
    table = pl.read_csv(folder / "cohort.csv").filter(pl.col("diagnosis") != "MCI")
    for name, key in (("mri", "patient"), ("genes", "gsm")):
        table = table.join(
            pl.read_csv(tmp_path / f"{name}.csv"), left_on=key, right_on="id", maintain_order="left"
        )
    scored = dementia_risk.load(tmp_path / "model").score_table(table)
    np.testing.assert_allclose(
        scored["probability"], trained.behaviour.predict(trained.behaviour.values), atol=1e-5
    )
    own = scored.select(f"contribution_{name}" for name in genes).sum_horizontal()
    np.testing.assert_allclose(scored["modality_expression"], own, atol=1e-5)


def test_nothing_is_learned_from_the_test_rows(folder):
    recipe = documented(folder, modalities={"expression": {"impute": "neighbours"}})
    cohort = read_cohort(recipe, folder / "cohort.csv")
    rows = cohort.rows[:150]
    before = fit_preparation(cohort, rows, recipe, seed=1)[1]
    cohort.values[150:], cohort.outcome[150:] = 1, 0
    after = fit_preparation(cohort, rows, recipe, seed=1)[1]
    assert before.inputs == after.inputs
    np.testing.assert_array_equal(before.values, after.values)


def test_a_series_matrix_can_be_the_cohort_s_table(shared):
    groups = {
        name: [f"{name}, {sex}" for sex in ("Female", "Male")]
        for name in ("Sporadic Alzheimer's Disease", "Normal elderly control")
    }
    event, non_event = groups.values()
    content = {
        "outcome": {"description": "AD", "column": "characteristics", "event": event, "non_event": non_event},
        "inputs": {"probe_*": {"type": "number", "log": True}},
        "select": {"method": "limma", "keep": 20},
    }
    recipe = msgspec.convert(content, Recipe)
    cohort = read_cohort(recipe, shared / "data/omics/geo_gse4226/GSE4226_series_matrix.txt.gz")
    assert cohort.values.shape == (28, 9600) and cohort.outcome.sum() == 14


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"modalities": {"expression": {"person": "patient"}}}, "none of the table's people"),
        ({"modalities": {"mri": {"file": "cohort.csv", "id": "site"}}}, "several rows for Kuopio"),
        ({"modalities": {"mri": {"file": "cohort.csv", "inputs": {"mmse": {}}}}}, "both have a column mmse"),
        ({"modalities": {"mri": {"file": "absent.csv"}}}, "No such file"),
        (
            {"modalities": {"cognition": {"inputs": {"site": {"type": "category", "values": ["a"]}}}}},
            "listed twice",
        ),
        ({"inputs": {}}, "`role: covariate`"),
        ({"where": {"site": "Paris"}}, "No row meets"),
    ],
)
def test_a_join_that_would_be_a_guess_is_refused(folder, changes, message):
    with pytest.raises(DementiaRiskError, match=message):
        read_cohort(documented(folder, **changes), folder / "cohort.csv")
