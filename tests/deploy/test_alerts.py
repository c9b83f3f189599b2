import re
import shutil
import subprocess
from pathlib import Path

import pytest

from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings

HERE = Path(__file__).parent
ALERTS = HERE.parents[1] / "deploy" / "alerts.yaml"

needs_promtool = pytest.mark.skipif(
    not shutil.which("promtool"), reason="needs promtool (Debian: prometheus)"
)


def promtool(*arguments, text=None):
    run = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.fixture(scope="module")
def exposition():
    client = create_app(settings=Settings()).test_client()
    client.post(
        "/v1/models/paquid-mmse-5y/batch", json={"records": [{"inputs": {"age": 70, "mmse": 28}}] * 20}
    ).get_data()
    return client.get("/metrics").text


@needs_promtool
def test_the_rules_are_well_formed():
    promtool("check", "rules", ALERTS)


@needs_promtool
def test_the_alerts_fire_when_they_should_and_only_then():
    promtool("test", "rules", HERE / "alert_cases.yaml")


@needs_promtool
def test_the_metrics_follow_prometheus_conventions(exposition):
    promtool("check", "metrics", text=exposition)


def test_the_rules_use_only_metrics_that_the_service_has(exposition):
    exported = set(re.findall(r"^# TYPE (\w+)", exposition, re.MULTILINE))
    used = {
        re.sub("_(bucket|count)$", "", name) for name in re.findall(r"dementia_risk_\w+", ALERTS.read_text())
    }
    assert len(used) > 5
    assert used <= exported
