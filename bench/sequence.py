"""A sequence model at the paper's size, on simulated records: explaining, scoring and drawing a cohort.

The networks have their initial weights, which cost the same to run as trained ones.
"""

import argparse
import multiprocessing
import re
import statistics
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import torch
from scipy import sparse

from dementia_risk.api import LoadedModel
from dementia_risk.clinical.site import Site
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.model.manifest import Credit, Validation
from dementia_risk.model.sequence.codebook import Code, Codebook, Markers
from dementia_risk.model.sequence.events import day_number, read_events
from dementia_risk.model.sequence.graph import SequenceGraph
from dementia_risk.model.sequence.model import SequenceModel
from dementia_risk.records.populations import open_omop
from dementia_training.export.additive import Term
from dementia_training.export.folder import describe
from dementia_training.export.heads import RiskHead
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import LstmSettings
from dementia_training.sequence import lstm, simulated
from dementia_training.sequence.cohort import draw_cohort
from dementia_training.sequence.counts import Counts, Linear
from dementia_training.sequence.database import read_database
from dementia_training.sequence.export import build_graph
from dementia_training.sequence.histories import EXPLANATION, Histories

# The paper's vocabulary.
CODES = {"condition": 1325, "measurement": 752, "drug": 145, "procedure": 495}
VISITS, DISTINCT_CODES, EVENTS = 50, 150, 400
EXPLAINED_LIMIT_MS = 100


def recipe(**omop):
    outcome = {"description": "Simulated", "horizon_years": None if "target" in omop else 2}
    omop["outcome_concepts"] = [simulated.ALZHEIMERS]
    return msgspec.convert({"outcome": outcome, "omop": omop}, Recipe)


def build():
    domains = np.repeat(list(CODES), list(CODES.values()))
    members = [
        lstm.Member(np.flatnonzero(domains == domain), lstm.Network(count, LstmSettings()).eval())
        for domain, count in CODES.items()
    ]
    scorer = lstm.Lstm(Linear(Counts(np.zeros(0, int), len(domains)), np.array([0.1, 0.1]), -2.0), members)
    codebook = Codebook(
        codes=tuple(Code(at + 1, domain, f"Simulated {at}") for at, domain in enumerate(domains.tolist())),
        reads={at + 1: (at,) for at in range(len(domains))},
        markers=Markers(outcome=(simulated.ALZHEIMERS,), dementia=(), dementia_drugs=(), impairment=()),
    )
    graph, baseline = build_graph(scorer, RiskHead(Term.polynomial([0, 1])), np.array([75.0, 0]), codebook)
    manifest = describe(
        recipe(),
        [vocabulary()["age"], vocabulary()["sex"]],
        input_kind="sequence",
        sequence=recipe().omop.rules(tuple(CODES)),
        method="LSTM ensemble",
        baseline=baseline,
        explanation=EXPLANATION,
        validation=Validation(level="internal", summary="None."),
        data=Credit(source="Simulated.", simulated=True),
    )
    return scorer, LoadedModel(SequenceModel(Path(), manifest, SequenceGraph(graph, "risk"), Site()))


def patient(codes):
    random = np.random.default_rng(1)
    dates = np.datetime64(simulated.INDEX_DATE) - random.choice(700, VISITS, replace=False)
    own = random.choice(len(codes), DISTINCT_CODES, replace=False)
    events = [
        {"domain": codes[at].domain, "concept_id": codes[at].concept_id, "date": str(date)}
        for at, date in zip(np.resize(own, EVENTS), random.permutation(np.resize(dates, EVENTS)), strict=True)
    ]
    return {"age": 80, "sex": "male", "as_of": str(simulated.INDEX_DATE), "events": events}


def milliseconds(*functions, rounds):
    """Median CPU time of each, taking turns."""
    seconds = [[] for _ in functions]
    for _ in range(rounds):
        for own, function in zip(seconds, functions, strict=True):
            start = time.process_time()
            function()
            own.append(time.process_time() - start)
    return [1000 * statistics.median(own) for own in seconds]


def one_patient():
    scorer, model = build()
    codes = model.graph.codebook.codes
    inputs, person = patient(codes), np.array([[80.0, 1.0]])
    assert len(model.score(inputs)["contributions"]) == DISTINCT_CODES + 3
    history = model.checks.read(read_events(inputs["events"]), day_number(simulated.INDEX_DATE)).history
    bags = sparse.csr_array((np.ones(len(history.codes)), history[1:]), (VISITS, len(codes)))
    histories = Histories(person - [75, 0], np.array([0, VISITS]), history.days_before, bags)
    # Both sides start from their own ready-made tensors.
    ready = [(each.network, each.network.tensors(histories.keep(each.codes))) for each in scorer.members]
    start = scorer.base.score(histories).item()

    @torch.inference_mode()
    def eager():
        return torch.sigmoid(start + sum(network(*tensors) for network, tensors in ready) / len(ready)).item()

    assert abs(eager() - model.graph.run_history(person, history).value.item()) < 1e-5
    (explained,) = milliseconds(lambda: model.score(inputs), rounds=20)
    ours, theirs = milliseconds(lambda: model.graph.run_history(person, history), eager, rounds=300)
    what = f"{VISITS} visits and {DISTINCT_CODES} codes"
    yield f"Explain {what}, from JSON to result", explained, "limit", EXPLAINED_LIMIT_MS, "ms"
    yield f"Score {what}, model alone", ours, "eager PyTorch", theirs, "ms"


def add_vocabulary(folder, concepts):
    """Unused concepts of six vocabularies, each with a mapping, and each below one of some ingredients."""
    number = pl.int_range(concepts)
    concept = number + 500_000_000
    systems = pl.lit(pl.Series(["SNOMED", "RxNorm", "LOINC", "RxNorm Extension", "NDC", "ICD10CM"]))
    columns = {
        "concept": [
            concept,
            pl.format("Simulated concept number {}, with a name of usual length", number),
            systems.gather(number % 6),
            number,
            pl.when(number % 120 == 1).then(pl.lit("Ingredient")).otherwise(pl.lit("Other")),
        ],
        "concept_ancestor": [concept, concept - number % 120 + 1],
        "concept_relationship": [concept, concept, pl.lit("Maps to")],
    }
    for table, cells in columns.items():
        rows = pl.select(cell.alias(str(at)) for at, cell in enumerate(cells))
        with (folder / f"{table}.csv").open("ab") as stream:
            rows.write_csv(stream, include_header=False)


def draw_cohorts(folder):
    """CPU seconds to read the database and to draw a cohort for each target, then the peak megabytes."""
    times = [time.process_time()]
    with open_omop(folder) as source:
        database = read_database(source, recipe().omop)
    times.append(time.process_time())
    for stated in (recipe(index_date=simulated.INDEX_DATE), recipe(target="next_visit")):
        draw_cohort(database, stated, stated.omop)
        times.append(time.process_time())
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return *np.diff(times), int(peak[1]) / 1024


def cohorts(people, concepts):
    """Each size is drawn in a fresh process, whose peak memory is then its own."""
    print("\n| People | Rows of CSV | Added concepts | Reading, CPU s | `horizon`, CPU s ", end="")
    print("| `next_visit`, CPU s | Peak MB |\n| ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
    for count, added in ((people // 10, 0), (people, 0), (people, concepts)):
        with tempfile.TemporaryDirectory() as scratch:
            tables = simulated.simulate(count)
            rows = sum(map(len, tables.values()))
            folder = simulated.write_tables(tables, Path(scratch) / "cdm")
            add_vocabulary(folder, added)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                *seconds, megabytes = pool.apply(draw_cohorts, [folder])
        timed = " | ".join(f"{each:.1f}" for each in seconds)
        print(f"| {count:,} | {rows:,} | {added:,} | {timed} | {megabytes:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--concepts", type=int, default=3_000_000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print("| Task | CPU time | Against | Times faster |\n| --- | --- | --- | --- |")
    for what, ours, peer, theirs, unit in one_patient():
        print(f"| {what} | {ours:.3g} {unit} | {peer}, {theirs:.3g} {unit} | {theirs / ours:.1f} |")
    cohorts(options.people, options.concepts)


if __name__ == "__main__":
    main()
