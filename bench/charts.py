"""One large Bundle through every model, and simulated populations through `dementia-risk score`.

Run from the repository root: python -m bench.charts [--patients 100000] [--bundle FILE.json.gz]
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fhir.resources.R4B.bundle import Bundle

from bench.timing import best_cpu_seconds
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart
from tests.charts import fhir, simulated

SYNTHEA = Path(__file__).resolve().parents[2] / "shared/data/fhir/synthea-fhir-r4"
DISTINCT_PATIENTS = 1_000
# Stands in the ids of the distinct patients, to be replaced in each copy of them.
COPY = "@copy@"


def one_bundle(file):
    text = gzip.decompress(file.read_bytes())
    models = list(fhir.models().values())
    ours = 1000 * best_cpu_seconds(lambda: assess(models, read_chart([text]), fhir.AS_OF), 20)
    peer = 1000 * best_cpu_seconds(lambda: Bundle.model_validate_json(text), 3)
    print(f"| A {len(text) / 1e6:.1f} MB Bundle | CPU ms | Ratio |\n| --- | ---: | ---: |")
    print(f"| Parsed, and assessed by {len(models)} models | {ours:.1f} | 1 |")
    print(f"| Only parsed, by fhir.resources | {peer:.0f} | {peer / ours:.0f} |\n")


def write_population(folder, write, patients):
    write(folder, [simulated.person(seed, f"{COPY}{seed:04}") for seed in range(DISTINCT_PATIENTS)])
    for file in folder.iterdir():
        text = file.read_text()
        if COPY in text:
            start = text.index("\n") + 1 if file.suffix == ".csv" else 0
            with file.open("w") as copies:
                copies.write(text[:start])
                for copy in range(1, patients // DISTINCT_PATIENTS + 1):
                    copies.write(text[start:].replace(COPY, str(copy)))


def screen(write, patients):
    """Seconds, CPU seconds and peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "in"), Path(scratch, "out.csv")
        folder.mkdir()
        write_population(folder, write, patients)
        command = ["-m", "dementia_risk", "score", "thin", folder, "-o", output, "--as-of", str(fhir.AS_OF)]
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        with output.open() as rows:
            assert status == 0 and sum(1 for _ in rows) == patients + 1
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def populations(patients):
    print(
        f"| Simulated, {simulated.RECORDS_EACH} records each | Patients | Seconds | CPU seconds | Peak MB ",
        end="",
    )
    print("| CPU against a tenth as many |\n| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, write in (("Bulk FHIR", simulated.write_export), ("OMOP CSV", simulated.write_omop)):
        tenth = None
        for count in (patients // 10, patients):
            seconds, cpu, megabytes = screen(write, count)
            growth = f"{cpu / tenth:.1f}" if tenth else ""
            print(
                f"| {name} | {count:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} | {growth} |", flush=True
            )
            tenth = cpu


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=100_000, help="a multiple of 10,000")
    parser.add_argument("--bundle", type=Path, help="by default the largest of the Synthea Bundles")
    options = parser.parse_args()
    # Populations first: a child's peak memory starts from its parent's.
    populations(options.patients)
    print()
    one_bundle(options.bundle or max(SYNTHEA.glob("*.json.gz"), key=lambda file: file.stat().st_size))
