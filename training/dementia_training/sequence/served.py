"""A finished sequence model's answers for a cohort, from the service's own code."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from dementia_risk.assessment.verdict import verdict_of
from dementia_risk.clinical.findings import SIGNS
from dementia_risk.clinical.site import Site
from dementia_risk.model.graph import Floats, Outputs
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.sequence.checks import Read
from dementia_risk.model.sequence.graph import SequenceGraph
from dementia_risk.model.sequence.model import SequenceModel
from dementia_risk.model.sequence.visits import Ints
from dementia_training.cohort.cohort import Step
from dementia_training.cohort.reading import check_follow_up
from dementia_training.errors import CohortError
from dementia_training.export.parity import check_answers
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.sequence.cohort import SequenceCohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.fitting import KeptCodes

# The parity check runs one patient at a time, on so many: evenly from the fewest visits to the most.
PARITY_ROWS = 200


def reads_of(model: SequenceModel, database: Database, cohort: SequenceCohort, rows: Ints) -> Iterator[Read]:
    """What the service would make of each row's whole record, later events and all. `rows` ascend."""
    people, days = cohort.database_person[rows], cohort.as_of[rows]
    for part, among in database.records.beside(people):
        records = part.take(np.isin(part.person, people[among]))
        records = records.take(records.person.argsort(kind="stable"))
        for person, as_of in zip(people[among].tolist(), days[among].tolist(), strict=True):
            own = records.take(slice(*records.person.searchsorted([person, person + 1])))
            yield model.checks.read(own._replace(person=np.zeros_like(own.person)), as_of)


def run_served(
    model: SequenceModel, database: Database, cohort: SequenceCohort
) -> tuple[SequenceCohort, Outputs]:
    """Those of the cohort whom the service would score, and its outputs for them."""
    runs = {
        row: model.graph.run_history(cohort.values[row, None], read.history)[:4]
        for row, read in enumerate(reads_of(model, database, cohort, cohort.rows))
        if _is_accepted(model, read)
    }
    if not runs:
        raise CohortError(f"{model.manifest.id} knows too few of this data's codes to score anyone.")
    cohort = cohort.subset(np.array(list(runs)))
    check_follow_up(cohort)
    refused = Step("Refused by the model, as for mostly unknown codes", cohort.count_people(cohort.rows))
    cohort = replace(cohort, inputs=model.manifest.predictors, flow=[*cohort.flow, refused])
    return cohort, Outputs(*map(np.concatenate, zip(*runs.values(), strict=True)))


def check_served(
    manifest: Manifest,
    serialized: bytes,
    database: Database,
    cohort: SequenceCohort,
    pipeline: Pipeline[KeptCodes],
) -> float:
    """Raise if the service's answers are not the fitted model's. Give the share that it would refuse."""
    by_length = cohort.histories.lengths.argsort(kind="stable")
    rows = np.unique(by_length[np.linspace(0, len(by_length) - 1, PARITY_ROWS, dtype=int)])
    model = SequenceModel(Path(), manifest, SequenceGraph(serialized, "risk"), Site())
    reads = dict(zip(rows.tolist(), reads_of(model, database, cohort, rows), strict=True))

    # Each probe is an age, a sex and the row of the cohort whose visits go with them.
    def fitted(probes: Floats) -> Floats:
        histories = cohort.histories.take(probes[:, 2].astype(np.int64))
        return pipeline.predict(replace(histories, age_and_sex=probes[:, :2] - cohort.reference))

    def served(probes: Floats) -> tuple[Floats, Floats]:
        values, totals = [], []
        for probe in probes:
            history = reads[int(probe[2])].history
            outputs = model.graph.run_history(probe[None, :2], history, np.unique(history.codes))
            values.append(outputs.value.item())
            totals.append(outputs.contributions.sum())
        return np.array(values), np.array(totals)

    probes = np.column_stack([cohort.values[rows], rows])
    check_answers(served, fitted, manifest.predictors, probes, manifest.baseline)
    is_refused = [not _is_accepted(model, read) for read in reads.values()]
    return float(np.average(is_refused, weights=cohort.survey_weight[rows]))


def _is_accepted(model: SequenceModel, read: Read) -> bool:
    """Whether the service would score these events, age and sex aside. Signs of impairment are no bar."""
    findings = tuple(found for found in read.findings if found.effect not in SIGNS)
    return verdict_of(model, findings).status == "scored"
