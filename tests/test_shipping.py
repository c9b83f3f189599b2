"""The README, followed by someone who installed the wheel with no extras, outside the checkout."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.documentation import ROOT, code_blocks, run_shell
from tests.web.server import Server, environment


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `bin` folder of a new environment."""
    folder = tmp_path_factory.mktemp("shipping")
    # Built from a copy, because setuptools would reuse stale files in the checkout's build folder.
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    script = """
        python -m build --wheel --outdir dist source
        python -m venv venv
        venv/bin/pip install --no-compile --constraint source/constraints.txt dist/*.whl
        rm -r source
    """
    run_shell(script, folder)
    return folder / "venv/bin"


def test_the_readme_request_is_answered_as_shown(installed, tmp_path):
    log = tmp_path / "log"
    command = [installed / "dementia-risk", "serve", "--port", "0", "--workers", "1"]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=output, stderr=output) as process,
    ):
        try:
            server = Server(process, log)
            (request,) = (block for block in code_blocks("README.md", "sh") if block.startswith("curl"))
            answer = json.loads(run_shell(request.replace("http://127.0.0.1:8000", server.url), tmp_path))
            with server.client() as client:
                pages = [client.get(path) for path in ("/", "/openapi.yaml", "/v1/models/thin/report")]
        finally:
            process.terminate()
    assert [page.status_code for page in pages] == [200] * 3
    assert json.loads(code_blocks("README.md", "json")[0]) == {"summary": answer["summary"]}


def test_the_readme_path_to_local_evidence_is_that_of_the_tutorial():
    """tests/local_evidence runs the tutorial."""
    (path,) = (block for block in code_blocks("README.md", "sh") if "recalibrate" in block)
    assert set(path.splitlines()) <= set("".join(code_blocks("docs/local-evidence.md", "sh")).splitlines())


def test_the_base_install_scores_files_and_names_the_missing_extra(installed, tmp_path):
    (tmp_path / "patients.csv").write_text("id,age,mmse\n007,72,27\n")
    run_shell(f"{installed}/dementia-risk score paquid-mmse-5y patients.csv -o scored.csv", tmp_path)
    assert "007,paquid-mmse-5y,scored" in (tmp_path / "scored.csv").read_text()
    (tmp_path / "calls.vcf").write_text("##fileformat=VCFv4.2\n")
    for extra, *arguments in (["train"], ["genetics", "calls.vcf", "-o", "apoe.csv"]):
        command = [installed / "dementia-risk", extra, *arguments]
        refusal = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert f'pip install ".[{extra}]"' in refusal.stderr


def test_the_service_imports_no_training_library():
    script = """
import importlib, pkgutil, sys, dementia_risk.model, dementia_risk.web
for package in (dementia_risk.model, dementia_risk.web):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
print(sorted({"dementia_training", "onnx", "scipy", "sklearn", "torch"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
