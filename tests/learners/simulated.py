"""Simulated samples, graphs around one scorer, and Shapley values by brute force."""

import itertools
import math

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from scipy.special import expit

from dementia_risk.clinical.inputs import Input
from dementia_training.graph_builder import IR_VERSION, OPSETS, GraphBuilder
from dementia_training.preprocessing.sample import Sample


def make_sample(values, outcome, *, inputs=None, weight=None, kind="risk", person=None, seed=1):
    weight = np.ones(len(values)) if weight is None else weight
    return Sample(
        kind=kind,
        inputs=inputs or [Input(name=f"x{i}", type="number", label="") for i in range(values.shape[1])],
        values=values,
        outcome=np.asarray(outcome, float),
        weight=weight / weight.mean(),
        person=np.arange(len(values)) if person is None else person,
        seed=seed,
    )


def clinic(rows=400, inputs=5, kind="risk", seed=0):
    """Weighted rows with every type of input, gaps, correlation and an interaction."""
    random = np.random.default_rng(seed)
    age = random.normal(75, 6, rows)
    mmse = (27 - (age - 75) / 5 + random.normal(0, 2, rows)).round().clip(0, 30)
    smoking, diabetes = random.integers(0, 3, rows), random.random(rows) < 0.3
    markers = random.normal(size=(rows, inputs - 4)) + (age[:, None] - 75) / 12
    signal = (age - 75) / 8 * (1 + diabetes) - (mmse - 27) / 3 + (smoking == 1) + markers[:, 0] / 2 - 2
    outcome = (
        random.random(rows) < expit(signal) if kind == "risk" else 25 - signal + random.normal(size=rows)
    )
    values = np.column_stack([age, mmse, smoking, diabetes, markers])
    values[:, 1:3][random.random((rows, 2)) < 0.1] = np.nan
    rules = [
        Input(name="age", type="number", label="Age"),
        Input(name="mmse", type="integer", label="MMSE"),
        Input(name="smoking", type="category", label="Smoking", values=("never", "former", "current")),
        Input(name="diabetes", type="boolean", label="Diabetes"),
        *(Input(name=f"marker_{i}", type="number", label="Marker") for i in range(inputs - 4)),
    ]
    return make_sample(values, outcome, inputs=rules, weight=random.uniform(0.3, 3, rows), kind=kind)


class Exported:
    def __init__(self, scorer, background):
        graph = GraphBuilder()
        self.explained = scorer.build(graph, "inputs", background)
        self.rows_per_run = graph.rows_per_run
        shapes = {"inputs": [None, len(background.inputs)], self.explained.score: [None]}
        shapes[self.explained.contributions] = shapes["inputs"]
        given, *outputs = (
            helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, shape)
            for name, shape in shapes.items()
        )
        model = helper.make_model(
            helper.make_graph(graph.nodes, "scorer", [given], outputs, graph.constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
            ir_version=IR_VERSION,
        )
        self.serialized = model.SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(self.serialized, options)

    def __call__(self, values):
        """Scores and contributions."""
        starts = range(0, len(values), self.rows_per_run)
        parts = [self._session.run(None, {"inputs": values[at : at + self.rows_per_run]}) for at in starts]
        return [np.concatenate(part) for part in zip(*parts, strict=True)]


def brute_force_shapley(score, patient, background, weight):
    players = len(patient)
    worth = {
        members: np.average(score(np.where(members, patient, background)), weights=weight)
        for members in itertools.product([False, True], repeat=players)
    }
    shapley = np.zeros(players)
    for members, player in itertools.product(worth, range(players)):
        if not members[player]:
            gain = worth[(*members[:player], True, *members[player + 1 :])] - worth[members]
            shapley[player] += gain / (players * math.comb(players - 1, sum(members)))
    return shapley
