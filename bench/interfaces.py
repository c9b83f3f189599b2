"""Scoring and assessment through each interface and file format, at a usual size and at ten times that.

The simulated patients are untidy, as real ones are: some lack inputs, are too young or have a typing error.
"""

import argparse
import gzip
import io
import json
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import dementia_risk
from bench.serve_load import cpu_seconds
from bench.timing import silenced
from dementia_risk.cli import main as command
from dementia_risk.web.responses import CSV, EXCEL, JSON
from tests.web.server import serve

MODEL = "thin"

COMMENTS = (
    "BP check due in {} weeks",
    "Flu jab given, batch {}",
    "Knee pain for {} days, to see the physiotherapist",
    "Daughter phoned about the repeat prescription, item {}",
    "No memory concerns. Review in {} weeks",
    "Wife says he has been forgetful for {} weeks",
)


def simulate(rows):
    random = np.random.default_rng(rows)
    columns = {"id": [f"p{row}" for row in range(rows)]}
    for rule in dementia_risk.load(MODEL).manifest.predictors:
        if rule.type == "boolean":
            column = random.random(rows) < 0.15
        elif rule.values:
            column = random.choice(rule.values, rows)
        elif rule.type == "integer":
            column = random.integers(*rule.valid, rows, endpoint=True)
        else:
            centre, spread = {"age": (69, 6), "bmi": (27, 4)}[rule.name]
            column = random.normal(centre, spread, rows).round(1) * np.where(
                random.random(rows) < 0.005, 10, 1
            )
        lacking = pl.Series(random.random(rows) < (0.2 if rule.optional else 0.005))
        columns[rule.name] = pl.Series(column).set(lacking, None)
    return pl.DataFrame(columns)


def clinic_list(rows):
    """As a practice exports it: its own headers, dates of birth, yes and no in words, and comments."""
    random = np.random.default_rng(rows + 1)

    def sometimes(values, share):
        return pl.Series(values).set(pl.Series(random.random(rows) >= share), None)

    born = [date(1935, 1, 1) + timedelta(days) for days in random.integers(0, 13_000, rows).tolist()]
    comments = random.choice(COMMENTS, rows, p=[0.25, 0.25, 0.25, 0.15, 0.07, 0.03])
    columns = {
        "Patient ID": random.permutation(rows) + 4_000_000,
        "Date of birth": [f"{day:%d/%m/%Y}" for day in born],
        "Sex": random.choice(["F", "M"], rows),
        "MMSE": sometimes(30 - random.poisson(2, rows), 0.6),
        "BMI": sometimes(random.normal(27, 4, rows).round(1), 0.9),
        "Systolic BP": sometimes(random.normal(135, 15, rows).round(), 0.9),
        "Smoking": sometimes(random.choice(["never", "former", "current"], rows), 0.8),
    }
    for header in ("Diabetes", "Depression", "Stroke or TIA", "Atrial fibrillation", "Hypertension"):
        columns[header] = random.choice(["Yes", "No"], rows, p=[0.15, 0.85])
    for header in ("Alcohol problem", "Aspirin", "Antihypertensives", "Dementia"):
        columns[header] = random.choice(["Yes", "No"], rows, p=[0.05, 0.95])
    columns["Comments"] = sometimes([text.format(random.integers(2, 500)) for text in comments], 0.5)
    return pl.DataFrame(columns)


def saved(table, ending):
    stream = io.BytesIO()
    writers = {"parquet": table.write_parquet, "jsonl": table.write_ndjson, "xlsx": table.write_excel}
    writers.get(ending, table.write_csv)(stream)
    return gzip.compress(stream.getvalue(), 1) if ending.endswith(".gz") else stream.getvalue()


def posting(client, route, body, kind, accept):
    headers = {"Content-Type": kind, "Accept": accept}
    return lambda: client.post(route, content=body, headers=headers).raise_for_status()


def running(words, table, folder, source, target):
    (folder / f"in.{source}").write_bytes(saved(table, source))
    arguments = [*words, str(folder / f"in.{source}"), "-o", str(folder / f"out.{target}")]
    return lambda: command(arguments, standalone_mode=False)


def scoring(rows, folder, client):
    """Each work is prepared, and then yielded as a function to time."""
    table, route = simulate(rows), f"/v1/models/{MODEL}/batch"
    model, inputs = dementia_risk.load(MODEL), table.drop("id").to_dicts()
    yield "Python, `score` for each", lambda: [model.score(each) and None for each in inputs]
    yield "Python, `score_table`", lambda: model.score_table(table)

    records = [{"id": key, "inputs": each} for key, each in zip(table["id"], inputs, strict=True)]
    yield "REST, JSON to JSON", posting(client, route, json.dumps({"records": records}), JSON, JSON)
    yield "REST, CSV to CSV", posting(client, route, saved(table, "csv"), CSV, CSV)
    yield "REST, CSV to JSON", posting(client, route, saved(table, "csv"), CSV, JSON)
    yield "REST, Excel to CSV", posting(client, route, saved(table, "xlsx"), EXCEL, CSV)

    pairs = [(ending, ending) for ending in ("csv", "csv.gz", "parquet", "jsonl")]
    for source, target in [*pairs, ("xlsx", "csv"), ("csv", "xlsx"), ("csv", "ndjson")]:
        yield f"File, .{source} to .{target}", running(["score", MODEL], table, folder, source, target)


def assessing(rows, folder, client):
    """The same for a clinic's list, which every bundled model assesses."""
    table = clinic_list(rows)
    body = saved(table, "csv")
    yield "REST, match the columns", posting(client, "/v1/tables/match", body, CSV, JSON)
    yield "REST, CSV to CSV", posting(client, "/v1/tables/assess", body, CSV, CSV)
    yield "REST, CSV to the worklist", posting(client, "/v1/tables/assess?echo=inputs", body, CSV, JSON)
    yield "REST, open one row", posting(client, f"/v1/tables/row?row={rows // 2}", body, CSV, JSON)
    for target in ("csv", "xlsx", "ndjson"):
        yield f"File, .csv to .{target}", running(["assess"], table, folder, "csv", target)


def report(title, works, sizes, server):
    costs = {}
    with tempfile.TemporaryDirectory() as scratch, server.client(timeout=120) as client:
        # The first, small turn pays for imports.
        for rows in (100, *sizes):
            for name, work in works(rows, Path(scratch), client):
                clock = (lambda: cpu_seconds(server.process.pid)) if "REST" in name else time.process_time
                with silenced():
                    before = clock()
                    work()
                    costs[name, rows] = 1e6 * (clock() - before) / rows
    columns = " | ".join(f"{rows:,} patients" for rows in sizes)
    print(f"| {title}, CPU µs per patient | {columns} |\n| --- | ---: | ---: |")
    for name in dict.fromkeys(name for name, _ in costs):
        print(f"| {name} | {' | '.join(f'{costs[name, rows]:.1f}' for rows in sizes)} |")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=5_000, help="the smaller of the two sizes")
    patients = parser.parse_args().patients
    with serve(workers=1) as server:
        report(f"`score {MODEL}`", scoring, (patients, 10 * patients), server)
        report("`assess` on a clinic's list", assessing, (patients, 10 * patients), server)


if __name__ == "__main__":
    main()
