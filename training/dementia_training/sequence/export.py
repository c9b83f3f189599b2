"""Writes a fitted sequence model as a graph that holds its codebook."""

import msgspec
import numpy as np
from onnx import TensorProto, helper
from scipy import sparse

from dementia_risk.model.graph import INPUT, Floats
from dementia_risk.model.manifest import Baseline
from dementia_risk.model.sequence.codebook import CODEBOOK_KEY, UNUSED, Codebook
from dementia_risk.model.sequence.graph import LEFT_OUT, NO_CODES
from dementia_training.export.assembly import assemble, baseline_of
from dementia_training.export.heads import Head
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners.interface import Scorer
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.cohort import SequenceCohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.fitting import KeptCodes
from dementia_training.sequence.histories import Histories

_LENGTHS = {"days_before": "visits_seen", "visits": "pairs", "codes": "pairs", LEFT_OUT: "codes_left_out"}


def codebook_of(database: Database, cohort: SequenceCohort, kept: KeptCodes, spec: OmopSpec) -> Codebook:
    """All that the service needs to turn a patient's records into the model's codes."""
    position = dict.fromkeys(kept.common.tolist(), UNUSED) | {
        code: at for at, code in enumerate(kept.inputs.tolist())
    }
    reads = {
        concept: tuple(sorted({position[code] for code in codes if code in position}))
        for concept, codes in sorted(cohort.reads.items())
        if not position.keys().isdisjoint(codes)
    }
    markers = database.markers
    if spec.selection != "relevant":
        markers = msgspec.structs.replace(markers, entry=())
    marked = {concept for concepts in msgspec.structs.astuple(markers) for concept in concepts}
    return Codebook(
        codes=tuple(cohort.codes[code] for code in kept.inputs),
        reads=reads,
        markers=markers,
        code_map=database.vocabulary.code_map(marked | reads.keys()),
    )


def build_graph(scorer: Scorer, head: Head, reference: Floats, codebook: Codebook) -> tuple[bytes, Baseline]:
    """The serialised graph, and the baseline of the person with the `reference` age and sex."""
    no_codes = sparse.csr_array((1, len(codebook.codes)), dtype=np.float32)
    reference_person = Histories(np.zeros((1, 2)), np.arange(2), NO_CODES.days_before, no_codes)
    graph = GraphBuilder()
    # Training knew ages in completed years.
    age_and_sex = graph.op("Sub", graph.op("Floor", graph.op("Reshape", INPUT, [2])), reference)
    explained = scorer.build(graph, age_and_sex, reference_person)
    serialized = assemble(
        graph,
        explained,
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
    return serialized, baseline_of(explained, head, description)
