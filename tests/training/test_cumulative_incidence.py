"""Curves from hazards, in numpy and in a graph, and the parity gate's hold on them."""

import numpy as np
import pytest
from scipy import linalg

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import INPUT, Graph
from dementia_training.errors import ExportRefusedError
from dementia_training.export.additive import Term, explain_terms
from dementia_training.export.assembly import assemble, baseline_of
from dementia_training.export.cumulative_incidence import build_cumulative_incidence, cumulative_incidence
from dementia_training.export.heads import RiskHead
from dementia_training.export.parity import check_parity
from dementia_training.graph_builder import GraphBuilder

DEMENTIA = np.array([0.01, 0.0, 0.0, 0.3, 2.0])
DEATH = np.array([0.05, 0.0, 0.2, 0.0, 1.0])
LINE = Term.polynomial([0, 1])


def test_curves_are_those_of_the_markov_chain():
    state, expected = np.array([1.0, 0, 0]), []
    for dementia, death in zip(DEMENTIA, DEATH, strict=True):
        state = state @ linalg.expm([[-dementia - death, dementia, death], [0, 0, 0], [0, 0, 0]])
        expected.append(state[1:])
    np.testing.assert_allclose(np.transpose(cumulative_incidence(DEMENTIA, DEATH)), expected, atol=1e-14)


def parity_with(**changes):
    builder, head = GraphBuilder(), RiskHead(LINE)
    explained = explain_terms(builder, INPUT, [LINE], np.zeros(1), 0.0)
    hazards = [builder.op("Mul", INPUT, each) for each in (DEMENTIA, DEATH)]
    for name, tensor in zip(("curve", "death"), build_cumulative_incidence(builder, *hazards), strict=True):
        builder.name_as(name, tensor)
    builder.name_as("average", explained.score)

    def predict(rows):
        curve, death = cumulative_incidence(rows * DEMENTIA, rows * DEATH)
        answer = head.answer(rows[:, 0])._replace(curve=curve, death=death, average=rows[:, 0])
        return answer._replace(**{name: change(getattr(answer, name)) for name, change in changes.items()})

    graph = Graph(assemble(builder, explained, head, ["x"]), "risk")
    inputs = [Input(name="x", type="number", label="X")]
    return check_parity(
        graph, predict, inputs, np.linspace(0, 9, 10)[:, None], baseline_of(explained, head, "")
    )


def test_the_graph_gives_the_same_curves():
    assert parity_with() < 1e-12


@pytest.mark.parametrize("name", ["curve", "death", "average"])
@pytest.mark.parametrize("change", [lambda values: values + 1e-4, lambda values: None])
def test_parity_refuses_an_optional_output_that_differs_or_is_unchecked(name, change):
    with pytest.raises(ExportRefusedError, match=f"`{name}`"):
        parity_with(**{name: change})
