"""A simulated case-control study of two ancestries with known effects, as PLINK files and a table."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from dementia_risk.records.genotypes.packed import pack

# Log-odds for each copy of the first variants, starting with APOE's rs429358.
EFFECTS = (1.0, 0.45, 0.45, -0.45, -0.45, 0.45)
# How far the ancestries' allele frequencies differ (Wright's F), and how far their risks do, as log-odds.
DIVERGENCE = 0.02
ANCESTRY_EFFECT = 1.0
MISSING_SHARE = 0.008
_CALLS_AT_ONCE = 2_000_000


def simulate_study(folder: Path, people: int, variants: int, seed: int = 1) -> pl.DataFrame:
    """Writes genotypes.bed, .bim and .fam, and cohort.csv, which it returns."""
    random = np.random.default_rng(seed)
    ancestry = np.arange(people) % 2
    step = max(len(EFFECTS), _CALLS_AT_ONCE // people)
    with (folder / "genotypes.bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for start in range(0, variants, step):
            shared = random.uniform(0.02, 0.5, (min(step, variants - start), 1))
            if start == 0:
                shared[: len(EFFECTS)] = 0.25
            strength = 1 / DIVERGENCE - 1
            frequency = random.beta(shared * strength, (1 - shared) * strength, (len(shared), 2))
            limit = np.tile((256 * frequency).astype(np.uint8), people // 2 + 1)[:, :people]
            first, second, failure = np.frombuffer(random.bytes(3 * limit.size), np.uint8).reshape(
                3, *limit.shape
            )
            copies = (first < limit).view(np.int8) + (second < limit)
            if start == 0:
                genetic = np.dot(EFFECTS, copies[: len(EFFECTS)] - 0.5)
            copies[failure < round(256 * MISSING_SHARE)] = -1
            bed.write(pack(copies).tobytes())

    number = pl.int_range(variants)
    sites = pl.select(
        chromosome=19 + 3 * number // variants,
        rsid=pl.when(number == 0)
        .then(pl.lit("rs429358"))
        .otherwise(pl.format("rs{}", 9_000_000_000 + number)),
        distance=0,
        position=44908684 + 25 * number,
        counted=pl.lit("C"),
        other=pl.lit("T"),
    )
    sites.write_csv(folder / "genotypes.bim", separator="\t", include_header=False)
    ids = [f"person{person}" for person in range(people)]
    (folder / "genotypes.fam").write_text("".join(f"0 {person} 0 0 0 -9\n" for person in ids))

    age = random.normal(75, 6, people).clip(55, 95).round()
    risk = special.expit(genetic + ANCESTRY_EFFECT * (ancestry - 0.5) + (age - 75) / 20)
    sex, has_disease = random.choice(["female", "male"], people), random.random(people) < risk
    cohort = pl.DataFrame(
        {"id": ids, "age": age, "sex": sex, "ancestry": ancestry, "alzheimers": has_disease.astype(int)}
    )
    cohort.write_csv(folder / "cohort.csv")
    return cohort
