"""Writes the chosen model as a graph with its codebook, and checks it through the service's own code."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import msgspec
import numpy as np
from onnx import TensorProto, helper
from scipy import sparse

from dementia_risk.model.graph import INPUT, Floats, Graph, Outputs
from dementia_risk.model.manifest import Baseline, Explanation, Manifest
from dementia_risk.model.sequence.codebook import CODEBOOK_KEY, UNUSED, Codebook
from dementia_risk.model.sequence.graph import LEFT_OUT, NO_CODES, SequenceGraph
from dementia_risk.model.sequence.scoring import SequenceModel
from dementia_risk.model.sequence.visits import Ints
from dementia_risk.model.site import Site
from dementia_training.export.assembly import assemble
from dementia_training.export.heads import Head
from dementia_training.export.parity import check_parity
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.applying import reads_of
from dementia_training.sequence.cohort import SequenceCohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.fitting import Fit
from dementia_training.sequence.histories import Histories, Scorer

EXPLANATION = Explanation(
    "Leave one out: the change in the score when every record of a code is left out, or when age or sex is "
    "the reference person's. The interaction is the remainder. These are not Shapley values."
)
# The parity check runs one patient at a time, on so many: evenly from the fewest visits to the most.
PARITY_ROWS = 200
_LENGTHS = {"days_before": "visits_seen", "visits": "pairs", "codes": "pairs", LEFT_OUT: "codes_left_out"}


def codebook_of(database: Database, drawn: SequenceCohort, fit: Fit, spec: OmopSpec) -> Codebook:
    position = dict.fromkeys(fit.common.tolist(), UNUSED) | {
        code: at for at, code in enumerate(fit.inputs.tolist())
    }
    reads = {
        concept: tuple(sorted({position[code] for code in codes if code in position}))
        for concept, codes in sorted(drawn.reads.items())
        if not position.keys().isdisjoint(codes)
    }
    markers = database.markers
    if spec.selection != "relevant":
        markers = msgspec.structs.replace(markers, entry=())
    marked = {concept for concepts in msgspec.structs.astuple(markers) for concept in concepts}
    return Codebook(
        codes=tuple(drawn.codes[code] for code in fit.inputs),
        reads=reads,
        markers=markers,
        code_map=database.vocabulary.code_map(marked | reads.keys()),
    )


def build_graph(scorer: Scorer, head: Head, reference: Floats, codebook: Codebook) -> tuple[bytes, Baseline]:
    nothing = sparse.csr_array((1, len(codebook.codes)), dtype=np.float32)
    start = scorer.score(Histories(np.zeros((1, 2)), np.arange(2), NO_CODES.days_before, nothing))
    graph = GraphBuilder()
    op = graph.op
    # Training knew ages in completed years.
    scores = scorer.build(graph, op("Sub", op("Floor", op("Reshape", INPUT, [2])), reference))
    score = op("Gather", scores, [0])
    parts = op("Sub", score, op("Slice", scores, [1], [np.iinfo(np.int64).max]))
    remainder = op("Sub", op("Sub", score, start), op("ReduceSum", parts))
    contributions = op("Unsqueeze", op("Concat", parts, remainder, axis=0), [0])
    serialized = assemble(
        graph,
        Explained(score, contributions, start.item()),
        head,
        ["age", "sex"],
        more_inputs=[
            helper.make_tensor_value_info(name, TensorProto.INT64, [length])
            for name, length in _LENGTHS.items()
        ],
        metadata={CODEBOOK_KEY: msgspec.json.encode(codebook).decode()},
    )
    age, sex = reference.astype(int)
    description = f"A {('woman', 'man')[sex]} of {age} with one visit and no code that the model knows."
    return serialized, Baseline(description=description, score=start.item(), value=head(start).item())


class _Served:
    """The service's answers from the database's own records. A row is age, sex and a row of the cohort."""

    def __init__(self, model: SequenceModel, database: Database, drawn: SequenceCohort, rows: Ints) -> None:
        self._graph = model.graph
        self.reads = dict(zip(rows.tolist(), reads_of(model, database, drawn, rows), strict=True))

    def run(self, rows: Floats) -> Outputs:
        runs = []
        for row in rows:
            history = self.reads[int(row[2])].history
            outputs = self._graph.run_history(row[None, :2], history, np.unique(history.codes))
            sums = (
                parts.sum(1, keepdims=True) for parts in (outputs.score_contributions, outputs.contributions)
            )
            runs.append((outputs.score, next(sums), outputs.value, next(sums)))
        return Outputs(*map(np.concatenate, zip(*runs, strict=True)))


def check_served(
    manifest: Manifest, serialized: bytes, database: Database, drawn: SequenceCohort, fit: Fit
) -> float:
    """Raises if the service's answers are not the fitted model's. Gives the share that it would refuse."""
    by_length = drawn.histories.lengths.argsort(kind="stable")
    rows = np.unique(by_length[np.linspace(0, len(by_length) - 1, PARITY_ROWS, dtype=int)])
    model = SequenceModel(Path(), manifest, SequenceGraph(serialized, "risk"), Site())

    def predict(probe: Floats) -> Floats:
        histories = drawn.histories.take(probe[:, 2].astype(np.int64))
        return fit.predict(replace(histories, age_and_sex=probe[:, :2] - drawn.reference), fit.chosen)

    served = _Served(model, database, drawn, rows)
    probes = np.column_stack([drawn.cohort.values[rows], rows])
    check_parity(cast(Graph, served), predict, manifest.predictors, probes, manifest.baseline)
    is_refused = [not model.accepts(read) for read in served.reads.values()]
    return float(np.average(is_refused, weights=drawn.cohort.survey_weight[rows]))
