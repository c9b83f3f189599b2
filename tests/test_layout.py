"""Imports run as docs/architecture.md says, and every link in the manual leads somewhere."""

import ast
import graphlib
import re

import pytest

from tests.documentation import ROOT

# From the ground up. A part imports only itself and those before it.
FLOORS = [
    "errors",
    "strict_struct",
    "strict_yaml",
    "clinical",
    "model",
    "assessment",
    "records",
    "outputs",
    "batch",
    "api",
    "web",
    "commands",
    "cli",
]
SERVICE = ROOT / "service"


def imported_by(path):
    """Every dotted name that a module imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported(folder):
    return [name for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)]


def parts_in(names):
    return {name.split(".")[1] for name in names if name.startswith("dementia_risk.")}


def test_every_part_of_the_service_stands_on_a_floor_and_uses_only_those_below():
    for path in (SERVICE / "dementia_risk").rglob("*.py"):
        floor = path.relative_to(SERVICE / "dementia_risk").parts[0].removesuffix(".py")
        if floor not in ("__init__", "__main__"):
            assert parts_in(imported_by(path)) <= set(FLOORS[: FLOORS.index(floor) + 1]), path


def test_no_modules_of_the_service_import_each_other_in_a_circle():
    paths = {
        ".".join(path.relative_to(SERVICE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SERVICE.rglob("*.py")
    }
    uses = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imported_by(path)}
        for module, path in paths.items()
    }
    assert set(paths) <= set(graphlib.TopologicalSorter(uses).static_order())


def test_training_uses_nothing_above_the_readers():
    assert "model" in parts_in(imported("training"))
    assert parts_in(imported("training")) <= set(FLOORS[: FLOORS.index("records") + 1])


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
