"""docs/models.md gives the figures of the models as they are."""

import json
import re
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


def risk_rows():
    for age in (67, 77, 87):
        results = [load("age-sex").score({"age": age, "sex": "female"})]
        results += load("paquid-mmse-5y").score_many(
            {"age": age, "sex": "female", "mmse": mmse} for mmse in (29, 26, 23)
        )
        cells = [
            ", ".join(f"{100 * each['curve'][at]['probability']:.1f}" for at in (4, 9)) for each in results
        ]
        yield f"| {age} | {' | '.join(cells)} |"


def age_band_rows():
    report = (bundled_dir() / "age-sex/report.html").read_text().replace("\N{NO-BREAK SPACE}", " ")
    table = report.partition("Observed / expected by age band")[2]
    words = " ".join(re.sub("<[^>]+>", " ", table).split())
    for label in ("Everyone", "Aged 65 to 74", "Aged 75 to 79", "Aged 80 and over"):
        five, ten = re.search(rf"{label} (.+?\)) (.+?\))", words).groups()
        yield f"| {label} | {five} | {ten} |"


def test_the_tables_are_current():
    page = (ROOT / "docs/models.md").read_text().splitlines()
    rows = [*trained_rows(), *group_rows(), *risk_rows(), *age_band_rows()]
    assert [row for row in rows if row not in page] == []


def test_the_settings_example_moves_the_bands(monkeypatch):
    for line in code_blocks("docs/models.md", "sh")[0].splitlines():
        monkeypatch.setenv(*shlex.split(line)[1].split("=", 1))
    assert load("paquid-5y").manifest.bands.high.risk == 0.2
