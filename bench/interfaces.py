"""One model through each interface and file format, at a usual size and at ten times that.

The simulated patients are untidy, as real ones are: some lack inputs, are too young or have a typing error.
"""

import gzip
import io
import json
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

import dementia_risk
from bench.serve_load import cpu_seconds
from bench.timing import silenced
from dementia_risk.cli import main as command
from tests.web.server import serve

MODEL = "thin"
SIZES = (10_000, 100_000)
EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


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


def saved(table, ending):
    stream = io.BytesIO()
    writers = {"parquet": table.write_parquet, "jsonl": table.write_ndjson, "xlsx": table.write_excel}
    writers.get(ending, table.write_csv)(stream)
    return gzip.compress(stream.getvalue(), 1) if ending.endswith(".gz") else stream.getvalue()


def works(table, folder, client):
    """Each is prepared, and then yielded as a function to time."""
    model, inputs = dementia_risk.load(MODEL), table.drop("id").to_dicts()
    yield "Python, `score` for each", lambda: [model.score(each) and None for each in inputs]
    yield "Python, `score_table`", lambda: model.score_table(table)

    def post(body, kind, accept):
        headers = {"Content-Type": kind, "Accept": accept}
        return lambda: client.post(
            f"/v1/models/{MODEL}/batch", content=body, headers=headers
        ).raise_for_status()

    records = [{"id": key, "inputs": each} for key, each in zip(table["id"], inputs, strict=True)]
    yield "REST, JSON to JSON", post(json.dumps({"records": records}), "application/json", "application/json")
    yield "REST, CSV to CSV", post(saved(table, "csv"), "text/csv", "text/csv")
    yield "REST, CSV to JSON", post(saved(table, "csv"), "text/csv", "application/json")
    yield "REST, Excel to CSV", post(saved(table, "xlsx"), EXCEL, "text/csv")

    def score(source, target):
        (folder / f"in.{source}").write_bytes(saved(table, source))
        arguments = ["score", MODEL, str(folder / f"in.{source}"), "-o", str(folder / f"out.{target}")]
        return lambda: command(arguments, standalone_mode=False)

    pairs = [(ending, ending) for ending in ("csv", "csv.gz", "parquet", "jsonl")]
    for source, target in [*pairs, ("xlsx", "csv"), ("csv", "xlsx"), ("csv", "ndjson")]:
        yield f"File, .{source} to .{target}", score(source, target)


def main():
    costs = {}
    with tempfile.TemporaryDirectory() as scratch, serve(workers=1) as server:
        client = httpx.Client(base_url=server.url, trust_env=False, timeout=120)
        # The first, small turn pays for imports.
        for rows in (100, *SIZES):
            for name, work in works(simulate(rows), Path(scratch), client):
                clock = (lambda: cpu_seconds(server.process.pid)) if "REST" in name else time.process_time
                with silenced():
                    before = clock()
                    work()
                    costs[name, rows] = 1e6 * (clock() - before) / rows
    sizes = " | ".join(f"{rows:,} patients" for rows in SIZES)
    print(f"| CPU µs per patient | {sizes} |\n| --- | ---: | ---: |")
    for name in dict.fromkeys(name for name, _ in costs):
        print(f"| {name} | {' | '.join(f'{costs[name, rows]:.1f}' for rows in SIZES)} |")


if __name__ == "__main__":
    main()
