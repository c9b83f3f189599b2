import polars as pl

from dementia_training.simulation import simulate_cohort
from tests.documentation import code_blocks, run_shell

PAGE = "docs/training.md"


def test_the_tutorial_runs_as_written(tmp_path):
    (tmp_path / "clinic.yaml").write_text(code_blocks(PAGE, "yaml")[0])
    (tmp_path / "examples.py").write_text("\n".join(code_blocks(PAGE, "python")))
    printed = run_shell("\n".join([*code_blocks(PAGE, "sh"), "python examples.py"]), tmp_path)

    assert "'observed'" in printed
    assert "['bmi']" in printed
    scored, truth = pl.read_csv(tmp_path / "scored.csv"), pl.read_csv(tmp_path / "cohort.csv")["true_risk"]
    assert (scored["probability"] - truth).abs().mean() < 0.02
    assert "simulated" in scored["warnings"][0]
    assert {file.name for file in (tmp_path / "study").iterdir()} == {"report.html", "validation.json"}


def test_the_default_learners_never_wait_for_scikit_learn_to_be_imported(tmp_path):
    (tmp_path / "clinic.yaml").write_text(code_blocks(PAGE, "yaml")[0] + "\nvalidation: {repeats: 1}")
    simulate_cohort().write_csv(tmp_path / "cohort.csv")
    train = "python -X importtime -m dementia_risk train clinic.yaml --data cohort.csv -o model 2>&1"
    imported = {line.rpartition("|")[2].strip() for line in run_shell(train, tmp_path).splitlines()}
    assert "onnx" in imported
    assert not {"sklearn", "scipy.stats", "pandas"} & imported
