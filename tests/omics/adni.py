"""A simulated table in ADNIMERGE's columns, with a row per visit, and genotypes beside it."""

import numpy as np
import polars as pl

from dementia_training.genome.simulated import simulate_study

VOLUMES = {
    "Hippocampus": 7e3,
    "Entorhinal": 3.6e3,
    "Fusiform": 18e3,
    "MidTemp": 20e3,
    "Ventricles": 40e3,
    "WholeBrain": 1e6,
}


def simulate_adni(folder, people=600):
    """Genotypes drive a hidden disease, which lowers the MMSE over time and shrinks the brain."""
    random = np.random.default_rng(0)
    cohort = simulate_study(folder, people, 200)
    disease = 2 * cohort["alzheimers"].to_numpy() - 1 + random.normal(0, 0.4, people)
    site, head = random.integers(1, 5, people), random.normal(1.5e6, 1.5e5, people)
    volumes = {
        name: size
        * (
            head / 1.5e6
            + 0.05 * (site - 2.5)
            + (disease + random.normal(size=people)) * (0.05 if name == "Ventricles" else -0.05)
        )
        for name, size in VOLUMES.items()
    }
    first = (26 - disease + random.normal(0, 1.5, people)).round().clip(0, 30)
    baseline = cohort.select(
        PTID="id",
        AGE="age",
        PTGENDER=pl.col("sex").str.to_titlecase(),
        PTEDUCAT=pl.Series(random.choice([-4, 8, 12, 16, 20], people, p=[0.01, 0.19, 0.3, 0.3, 0.2])),
        APOE4=pl.Series(random.binomial(2, 0.25 + 0.1 * np.sign(disease))),
        SITE=site,
        DX_bl=np.array(["AD", "LMCI", "EMCI", "SMC", "CN"])[np.digitize(first, [23, 25, 27, 28])],
        MMSE_bl=first,
        AV45_bl=pl.Series(random.normal(1.25, 0.2, people)).scatter(range(0, people, 9), None),
        ICV=head,
        **volumes,
    )
    visits = []
    for years, code in enumerate(["bl", "m12", "m24"]):
        mmse = (
            (first - years * (0.5 + disease) + (years > 0) * random.normal(0, 1, people)).round().clip(0, 30)
        )
        diagnosis = np.array(["Dementia", "MCI", "CN"])[np.digitize(mmse, [24, 27])]
        visits.append(baseline.with_columns(VISCODE=pl.lit(code), MMSE=mmse, DX=diagnosis))
    pl.concat(visits).write_csv(folder / "ADNIMERGE.csv")
    return folder / "ADNIMERGE.csv"
