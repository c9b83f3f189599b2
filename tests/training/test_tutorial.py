import polars as pl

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
