"""Bulk FHIR of real length beside a bare DuckDB query, and one large Bundle through every model.

Run from the repository root: python -m bench.charts [--copies 150] [--bundle FILE.json.gz]
The export is the twelve Synthea charts many times over. Ten times the people need 5 GB of temporary disk.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import NamedTuple

import polars as pl
from fhir.resources.R4B.bundle import Bundle

from bench.peer_environment import peers_python
from bench.timing import best_cpu_seconds
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.populations import open_population
from dementia_risk.records.terminology.code_sets import code_sets
from tests.charts import fhir

SYNTHEA = Path(__file__).resolve().parents[2] / "shared/data/fhir/synthea-fhir-r4"
TYPES = ("Patient", "Encounter", "Condition", "Observation", "MedicationRequest")
AS_OF, INDEX_DATE = date(2019, 6, 1), date(2012, 1, 1)
UUID_START = re.compile(r"[0-9a-f]{8}(?=(-[0-9a-f]{4}){3}-[0-9a-f]{12})")
COPY = "@copy@"
DIAGNOSES = ("diabetes", "stroke_or_tia", "atrial_fibrillation", "alcohol_problem", "dementia")
MEDICINES = ("aspirin", "antihypertensives")
RUN_QUERY = "import duckdb, sys; duckdb.sql(open(sys.argv[1]).read())"


class Cost(NamedTuple):
    """The wall seconds of a command, and the peak memory of all its processes together."""

    seconds: float
    megabytes: float


def one_bundle(file: Path) -> None:
    """Prints the table for one Bundle."""
    text = gzip.decompress(file.read_bytes())
    models = list(fhir.models().values())
    ours = 1000 * best_cpu_seconds(lambda: assess(models, read_chart([text]), fhir.AS_OF), 20)
    peer = 1000 * best_cpu_seconds(lambda: Bundle.model_validate_json(text), 3)
    print(f"| A {len(text) / 1e6:.1f} MB Bundle | CPU ms | Ratio |\n| --- | ---: | ---: |")
    print(f"| Parsed, and assessed by {len(models)} models | {ours:.1f} | 1 |")
    print(f"| Only parsed, by fhir.resources | {peer:.0f} | {peer / ours:.0f} |\n")


def write_export(folder: Path, copies: int) -> tuple[int, int]:
    """Writes a file for each type, with new ids in each copy. Gives the numbers of people and resources."""
    lines = defaultdict(list)
    for file in sorted(SYNTHEA.glob("*.json.gz")):
        for entry in json.loads(gzip.decompress(file.read_bytes()))["entry"]:
            resource = entry["resource"]
            lines[resource["resourceType"]].append(json.dumps(resource, separators=(",", ":")) + "\n")
    for kind in TYPES:
        between_ids = UUID_START.sub(COPY, "".join(lines[kind])).encode().split(COPY.encode())
        with (folder / f"{kind}.ndjson").open("wb") as stream:
            for copy in range(copies):
                stream.write((b"%08d" % copy).join(between_ids))
    return copies * len(lines["Patient"]), copies * sum(len(lines[kind]) for kind in TYPES)


def bare_query(folder: Path, output: Path) -> str:
    """Most of `thin`'s inputs from each record's first code: no checks, free text, versions or scoring."""
    sets = code_sets().sets
    concept = "STRUCT(coding STRUCT(code VARCHAR)[], text VARCHAR)"

    def scan(kind: str, **columns: str) -> str:
        return f"read_ndjson('{folder}/{kind}.ndjson', columns={columns})"

    def records(kind: str, **columns: str) -> str:
        return scan(kind, subject="STRUCT(reference VARCHAR)", **columns)

    def coded(column: str, name: str, system: str) -> str:
        return f"list_contains({sets[name].codes[system].split()}, {column}.coding[1].code)"

    def named(name: str) -> str:
        words = "|".join(sets[name].words.split())
        return f"regexp_matches(lower(medicationCodeableConcept.text), '\\b({words})\\b')"

    person, day = "subject.reference[10:] AS id", f"DATE '{AS_OF}'"
    is_bmi, is_smoking = coded("code", "bmi", "loinc"), coded("code", "smoking_status", "loinc")
    smoking = " ".join(
        f"WHEN {coded('valueCodeableConcept', name, 'snomed')} THEN '{answer}'"
        for name, answer in sets["smoking_status"].answers.items()
    )
    values = {"valueQuantity": "STRUCT(value DOUBLE)", "valueCodeableConcept": concept}
    order = {"medicationCodeableConcept": concept, "status": "VARCHAR", "authoredOn": "VARCHAR"}
    return f"""COPY (
        WITH people AS (
            SELECT id, date_sub('year', birthDate, {day}) AS age, gender AS sex
            FROM {scan("Patient", id="VARCHAR", birthDate="DATE", gender="VARCHAR")}
        ), visits AS (
            SELECT {person}, max(period.start) AS last_visit
            FROM {records("Encounter", period="STRUCT(start VARCHAR)")} GROUP BY 1
        ), diagnoses AS (
            SELECT {person}, {", ".join(f"bool_or({coded('code', x, 'snomed')}) AS {x}" for x in DIAGNOSES)}
            FROM {records("Condition", code=concept, onsetDateTime="VARCHAR")}
            WHERE onsetDateTime[:10] <= '{AS_OF}' GROUP BY 1
        ), medicines AS (
            SELECT {person}, {", ".join(f"bool_or({named(x)}) AS {x}" for x in MEDICINES)}
            FROM {records("MedicationRequest", **order)}
            WHERE authoredOn[:10] <= '{AS_OF}'
                AND (status = 'active' OR authoredOn[:10]::DATE >= {day} - INTERVAL 1 YEAR) GROUP BY 1
        ), measured AS (
            SELECT {person}, arg_max(valueQuantity.value, effectiveDateTime) FILTER ({is_bmi}) AS bmi,
                arg_max(CASE {smoking} END, effectiveDateTime) FILTER ({is_smoking}) AS smoking
            FROM {records("Observation", code=concept, effectiveDateTime="VARCHAR", **values)}
            WHERE ({is_bmi} OR {is_smoking})
                AND effectiveDateTime[:10]::DATE BETWEEN {day} - INTERVAL 5 YEAR AND {day} GROUP BY 1
        )
        SELECT * FROM people LEFT JOIN visits USING (id) LEFT JOIN diagnoses USING (id)
            LEFT JOIN medicines USING (id) LEFT JOIN measured USING (id)
    ) TO '{output}'"""


def check_agreement(folder: Path, queried: Path) -> str:
    """Stops unless the query derived the same inputs as we do for the living. Gives a sentence on it."""
    thin = fhir.models()["thin"]
    ours = pl.concat(fhir.inputs_in(batch, thin) for batch in open_population(folder, AS_OF).batches())
    ours = ours.drop_nulls("age").sort("id")
    theirs = pl.read_csv(queried).join(ours, on="id", how="semi").sort("id")
    theirs = theirs.with_columns(pl.col(*DIAGNOSES, *MEDICINES).fill_null(False))
    names = ("age", "sex", "bmi", "smoking", *DIAGNOSES, *MEDICINES)
    if differing := [name for name in names if ours[name].to_list() != theirs[name].to_list()]:
        sys.exit(f"The bare query derives other values than we do for {', '.join(differing)}.")
    return f"The query's {len(names)} inputs equal ours for all {len(ours):,} living people."


def megabytes_of(process_id: int) -> float:
    """The memory of a process and its children, with shared pages counted once."""
    try:
        rollup = Path(f"/proc/{process_id}/smaps_rollup").read_text()
        threads = Path(f"/proc/{process_id}/task").glob("*/children")
        children = [int(child) for thread in threads for child in thread.read_text().split()]
    except OSError:
        return 0  # it has just ended
    own = re.search(r"^Pss: +(\d+)", rollup, re.M)
    return (int(own[1]) / 1024 if own else 0) + sum(map(megabytes_of, children))


def run(command: list[str]) -> Cost:
    """The cost of a command, start-up included."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while True:
        try:
            errors = process.communicate(timeout=0.2)[1]
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, megabytes_of(process.pid))
    if process.returncode:
        sys.exit(errors.decode())
    return Cost(time.perf_counter() - start, peak)


def measure(duckdb: Path, copies: int, commands: tuple[str, ...], rounds: int, *, is_checked: bool) -> str:
    """Prints a row for each command and for the query, each the best of interleaved rounds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, queried, sql = (
            Path(scratch, "export"),
            Path(scratch, "queried.csv"),
            Path(scratch, "bare.sql"),
        )
        folder.mkdir()
        people, resources = write_export(folder, copies)
        sql.write_text(bare_query(folder, queried))
        ours = {
            "score": ["thin", str(folder), "--as-of", str(AS_OF)],
            "assess": [str(folder), "--as-of", str(AS_OF)],
            "extract": ["thin", str(folder), "--index-date", str(INDEX_DATE)],
        }
        programs = {"The bare query": [str(duckdb), "-c", RUN_QUERY, str(sql)]}
        for name in commands:
            arguments = [name, *ours[name], "-o", f"{scratch}/{name}.csv"]
            programs[f"`{name}`"] = [sys.executable, "-m", "dementia_risk", *arguments]
        costs = [{name: run(program) for name, program in programs.items()} for _ in range(rounds)]
        best = {name: min(each[name] for each in costs) for name in programs}
        for name, cost in best.items():
            ratio = cost.seconds / best["The bare query"].seconds
            print(
                f"| {people:,} | {resources:,} | {name} | {cost.seconds:.2f} | {ratio:.1f} "
                f"| {cost.megabytes:.0f} |"
            )
        return check_agreement(folder, queried) if is_checked else ""


def populations(duckdb: Path, copies: int) -> None:
    """Prints the table for an export, and for one with ten times the people."""
    print("| People | Resources | Bulk FHIR | Seconds | Times the query | Peak MB |")
    print("| ---: | ---: | --- | ---: | ---: | ---: |")
    agreement = measure(duckdb, copies, ("score", "assess", "extract"), rounds=3, is_checked=True)
    measure(duckdb, 10 * copies, ("score",), rounds=1, is_checked=False)
    print(f"\n{agreement}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=150, help="of the twelve Synthea charts")
    parser.add_argument("--bundle", type=Path, help="by default the largest of the Synthea Bundles")
    parser.add_argument("--peers", type=Path, default=Path(".venv-duckdb"), help="where to install DuckDB")
    options = parser.parse_args()
    populations(peers_python(options.peers, same=[], others=["duckdb"]), options.copies)
    one_bundle(options.bundle or max(SYNTHEA.glob("*.json.gz"), key=lambda file: file.stat().st_size))
