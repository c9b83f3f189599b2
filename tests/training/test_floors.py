"""Training's imports run one way: down its floors, and never in a circle among modules."""

import ast
import graphlib
import importlib

import pytest

from tests.documentation import ROOT

PACKAGE = "dementia_training"
# From the ground up. Each may import only those before it.
FLOORS = [
    "errors",
    "graph_builder",
    "recipe",
    "evaluation",
    "genome",
    "cohort",
    "preprocessing",
    "export",
    "composition",
    "learners",
    "fitting",
    "report",
    "sequence",
    "runs",
    "training",
    "commands",
    "simulation",
    "simulated_charts",
]
MODULES = {
    ".".join(path.relative_to(ROOT / "training").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "training" / PACKAGE).rglob("*.py")
}


def imported_by(module):
    """Training's modules that this one imports, inside functions and under TYPE_CHECKING too."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import, which this test cannot follow"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if whole in MODULES else node.module)
    return names & MODULES.keys() - {PACKAGE}


def floor_of(module):
    return module.split(".")[1]


def test_every_module_is_on_a_floor():
    assert {floor_of(module) for module in MODULES if module != PACKAGE} == set(FLOORS)
    assert not imported_by(PACKAGE)


@pytest.mark.parametrize("floor", FLOORS)
def test_a_floor_imports_nothing_above_it(floor):
    above = FLOORS[FLOORS.index(floor) + 1 :]
    own = [module for module in MODULES if module != PACKAGE and floor_of(module) == floor]
    assert not [(module, used) for module in own for used in imported_by(module) if floor_of(used) in above]


def test_no_modules_import_each_other_in_a_circle():
    imports = {module: imported_by(module) for module in MODULES}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # raises, naming any circle
    assert order.index(f"{PACKAGE}.recipe") < order.index(f"{PACKAGE}.training")


@pytest.mark.parametrize(
    "path",
    [
        "recipe.read_recipe",
        "training.train",
        "simulation.simulate_cohort",
        "genome.simulated.simulate_study",
    ],
)
def test_documented_functions_keep_their_paths(path):
    module, _, name = path.rpartition(".")
    assert callable(getattr(importlib.import_module(f"{PACKAGE}.{module}"), name))
