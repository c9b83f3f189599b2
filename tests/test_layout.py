"""Imports run as docs/architecture.md says, and every link in the manual leads somewhere."""

import ast
import re

import pytest

from tests.documentation import ROOT

LAYERS = ["commands", "web", "batch", "records", "model"]


def imported(folder):
    """Every dotted name that the folder's modules import, inside functions too."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts_used(folder):
    return {name.split(".")[1] for name in imported(folder) if name.startswith("dementia_risk.")}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_uses_only_those_below_it(layer):
    assert (
        {"model"}
        <= parts_used(f"service/dementia_risk/{layer}")
        <= {"errors", *LAYERS[LAYERS.index(layer) :]}
    )


def test_training_uses_only_the_readers_and_the_model():
    assert parts_used("training") == {"errors", "records", "model"}


def test_nothing_in_the_service_imports_training():
    packages = {name.split(".")[0] for name in imported("service")}
    assert not packages & {"dementia_training", "sklearn", "torch"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)
