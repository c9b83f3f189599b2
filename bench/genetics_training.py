"""A simulated genome-wide study through `dementia-risk train`: filters, ancestry and nested validation.

Run from the repository root: python -m bench.genetics_training [--people 4000] [--variants 50000]
The target, under 10 minutes and 4 GB on two cores, is for --variants 500000.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from dementia_training.genome.simulated import simulate_study

RECIPE = Path(__file__).resolve().parents[1] / "training/recipes/studies/simulated-snps.yaml"


def megabytes(pid):
    """Of a process and its descendants. Pages that they share, such as the .bed's, count once."""
    total = 0
    with suppress(OSError, IndexError):
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(map(megabytes, children.read_text().split()))
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=4000)
    parser.add_argument("--variants", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulate_study(folder, options.people, options.variants)
        command = [
            sys.executable,
            "-m",
            "dementia_risk",
            "train",
            RECIPE,
            "--data",
            "cohort.csv",
            "-o",
            "model",
        ]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as training:
            while training.poll() is None:
                peak = max(peak, megabytes(training.pid))
                time.sleep(0.5)
        seconds = time.perf_counter() - start
        if training.returncode:
            sys.exit("Training failed.")
        figures = json.loads((folder / "model/validation.json").read_text())
    gain = figures["baselines"]["Age, sex and APOE"]["gain"]["value"]
    print("| People | Variants | Seconds | Peak MB | AUC | Gain over age, sex and APOE |")
    print("| --- | --- | --- | --- | --- | --- |")
    print(
        f"| {options.people:,} | {options.variants:,} | {seconds:.0f} | {peak:.0f} "
        f"| {figures['auc']['value']:.3f} | {gain:.3f} |"
    )


if __name__ == "__main__":
    main()
