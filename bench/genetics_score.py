"""`dementia-risk genetics` beside Debian's plink2, as whole commands on simulated genotypes.

Run from the repository root: python -m bench.genetics_score [--people 4000] [--variants 200000]
plink2 is given variants by id, so it does none of the matching by place, build and strand.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from dementia_training.genome.simulated import simulate_study

VARIANTS_IN_VCF = 10_000


def timed(command, folder):
    """The best wall and CPU seconds of three runs."""
    times = []
    for _ in range(3):
        start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times.append(
            (time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        )
    return np.min(times, axis=0)


def compare(folder, file, sites):
    weights = sites.select(
        "rsID", "effect_allele", effect_weight=np.random.default_rng(1).normal(0, 0.05, len(sites))
    )
    weights = weights.hstack(sites.select("other_allele", "chr_name", "chr_position"))
    weights.write_csv(folder / "weights.txt", separator="\t")
    source = ["--bfile", "genotypes"] if file.endswith(".bed") else ["--vcf", file]
    theirs = timed(["plink2", *source, "--score", "weights.txt", "header", "cols=+scoresums"], folder)
    ours = timed(
        [
            sys.executable,
            "-m",
            "dementia_risk",
            "genetics",
            file,
            "--weights",
            "weights.txt",
            "-o",
            "ours.csv",
        ],
        folder,
    )
    sums = pl.read_csv(folder / "plink2.sscore", separator="\t")["SCORE1_SUM"]
    difference = (sums - pl.read_csv(folder / "ours.csv")["polygenic_score"]).abs().max()
    print(
        f"| {file} | {len(sites):,} | {ours[0]:.2f} ({ours[1]:.2f}) | {theirs[0]:.2f} ({theirs[1]:.2f}) "
        f"| {theirs[0] / ours[0]:.2f} | {difference:.1g} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=4000)
    parser.add_argument("--variants", type=int, default=200_000)
    options = parser.parse_args()
    if not shutil.which("plink2"):
        sys.exit("Install Debian's plink2 first.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulate_study(folder, options.people, options.variants)
        columns = ["chr_name", "rsID", "distance", "chr_position", "effect_allele", "other_allele"]
        sites = pl.read_csv(folder / "genotypes.bim", separator="\t", has_header=False, new_columns=columns)
        sites.head(VARIANTS_IN_VCF).select("rsID").write_csv(folder / "some.txt", include_header=False)
        export = ["--extract", "some.txt", "--export", "vcf", "bgz", "id-paste=iid", "--out", "genotypes"]
        subprocess.run(
            ["plink2", "--bfile", "genotypes", *export], cwd=folder, check=True, capture_output=True
        )

        print(f"{options.people:,} people; {len(sites):,} variants as .bed, {VARIANTS_IN_VCF:,} as VCF.\n")
        print("| File | Weights | Seconds (CPU) | plink2's | Speed against plink2 | Largest difference |")
        print("| --- | --- | --- | --- | --- | --- |")
        for file, own in (("genotypes.bed", sites), ("genotypes.vcf.gz", sites.head(VARIANTS_IN_VCF))):
            compare(folder, file, own.sample(83, seed=1))
            compare(folder, file, own)


if __name__ == "__main__":
    main()
