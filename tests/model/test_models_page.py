"""docs/models.md gives the figures of the models as they are."""

import json
import shlex

from dementia_risk import load
from dementia_risk.model.catalog import bundled_dir, open_models
from tests.documentation import ROOT, code_blocks


def with_interval(value, low, high):
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def trained_rows():
    for model in open_models().values():
        validation = model.manifest.validation
        if validation.level == "internal":
            raised = model.manifest.bands.raised
            metrics = (validation.metrics[name] for name in ("auc", "calibration_slope"))
            shares = (raised.share_flagged, raised.sensitivity, raised.positive_predictive_value)
            cells = [f"`{model.manifest.id}`", f"{validation.people:,}", str(validation.events)]
            cells += [with_interval(metric.value, metric.low, metric.high) for metric in metrics]
            yield "| " + " | ".join([*cells, *(f"{share:.0%}" for share in shares)]) + " |"


def group_rows():
    for group in json.loads((bundled_dir() / "nhanes-screen/validation.json").read_text())["subgroups"]:
        if (figures := group["figures"]) and group["grouping"] != "age":
            cells = [with_interval(**figures[name]) for name in ("sensitivity", "observed_expected")]
            yield f"| {group['grouping'].capitalize()}: {group['label']} | {' | '.join(cells)} |"


def test_the_tables_are_current():
    page = (ROOT / "docs/models.md").read_text().splitlines()
    assert [row for row in [*trained_rows(), *group_rows()] if row not in page] == []


def test_the_settings_example_moves_the_bands(monkeypatch):
    for line in code_blocks("docs/models.md", "sh")[0].splitlines():
        monkeypatch.setenv(*shlex.split(line)[1].split("=", 1))
    assert load("paquid-5y").manifest.bands.high.risk == 0.2
