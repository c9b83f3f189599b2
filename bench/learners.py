"""One explained record through each learner's graph, at 20 inputs, on simulated patients.

Each learner has its costliest default settings and as many rows as the kernel learners take.
"""

import statistics
import time

import numpy as np
from scipy.special import expit

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import INPUT, Graph
from dementia_training.export.additive import Term
from dementia_training.export.assembly import assemble
from dementia_training.export.heads import RiskHead
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners import learners_for
from dementia_training.learners.ensemble import combine
from dementia_training.preprocessing.sample import Sample

ROWS, INPUTS, RECORDS = 5000, 20, 30
LIMIT_MS = 50
COSTLIEST = {"svm-rbf": {"cost": 0.3}, "svm-pearson": {"cost": 0.3}}


def simulate():
    random = np.random.default_rng(1)
    values = random.normal(size=(ROWS, INPUTS)) + random.normal(0, 0.5, (ROWS, 1))
    values[:, ::2] = values[:, ::2] > 0.5
    log_odds = values[:, :8] @ np.linspace(1, -0.5, 8) + values[:, 0] * values[:, 1] - 2
    return Sample(
        kind="risk",
        inputs=[Input(name=f"x{i}", type="number" if i % 2 else "boolean", label="") for i in range(INPUTS)],
        values=values,
        outcome=(random.random(ROWS) < expit(log_odds)).astype(float),
        weight=np.ones(ROWS),
        person=np.arange(ROWS),
        seed=1,
    )


def measure(learner, sample):
    scorer = learner.fit(sample, COSTLIEST.get(learner.name, learner.search_space[-1]))
    builder = GraphBuilder()
    explained = scorer.build(builder, INPUT, sample)
    serialized = assemble(
        builder, explained, RiskHead(Term.polynomial([0, 1])), [rule.name for rule in sample.inputs]
    )
    graph, seconds = Graph(serialized, "risk"), []
    for record in sample.values[:RECORDS]:
        start = time.process_time()
        graph.run(record[None])
        seconds.append(time.process_time() - start)
    return 1000 * statistics.median(seconds), len(serialized) / 1e6, explained.explanation.relative_error


def main():
    sample, learners = simulate(), learners_for("risk")
    print(f"| Learner | CPU ms per record | Times within {LIMIT_MS} ms | Graph MB | Error of contributions |")
    print("| --- | --- | --- | --- | --- |")
    for learner in (
        *(learner for name, learner in learners.items() if name != "knn"),  # knn has no graph
        combine([learners[name] for name in ("logistic", "forest", "boosting")]),
    ):
        ms, megabytes, error = measure(learner, sample)
        stated = "exact" if error is None else f"{error:.0%}"
        print(f"| {learner.name} | {ms:.2f} | {LIMIT_MS / ms:.1f} | {megabytes:.1f} | {stated} |", flush=True)


if __name__ == "__main__":
    main()
