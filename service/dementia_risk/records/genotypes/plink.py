"""PLINK 1 binary files: .bed, with its .bim and .fam."""

import math
from pathlib import Path

import numpy as np
import polars as pl
from bed_reader import open_bed

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import SITE_SCHEMA, Genotypes, tidy_sites

_UNUSED = dict.fromkeys(["father", "mother", "sex", "pheno"])


def read_plink(path: Path) -> Genotypes:
    """The genotypes of a .bed, which is mapped into memory and not read."""
    for partner in (path.with_suffix(".bim"), path.with_suffix(".fam")):
        if not partner.is_file():
            raise DataError(f"{path} needs {partner.name} beside it. Copy all three PLINK files.")
    try:
        bed = open_bed(path, properties=_UNUSED)
        people, families = bed.iid.tolist(), bed.fid.tolist()
        sites = _read_bim(path.with_suffix(".bim"))
    except (ValueError, IndexError, pl.exceptions.PolarsError):
        raise DataError(
            f"{path} is not a PLINK 1 file set with six columns in its .bim and .fam. "
            "Write it again with `plink2 --make-bed`."
        ) from None
    shape = (len(sites), math.ceil(len(people) / 4))
    with path.open("rb") as stream:
        is_by_variant = stream.read(3) == b"\x6c\x1b\x01"
    if not is_by_variant or 0 in shape or path.stat().st_size != 3 + shape[0] * shape[1]:
        raise DataError(
            f"{path} does not hold the {shape[0]:,} variants of {len(people):,} people that its .bim and "
            ".fam list. Copy the three files again, or write them again with `plink2 --make-bed`."
        )
    if len(set(people)) < len(people):
        people = [f"{family}_{person}" for family, person in zip(families, people, strict=True)]
    return Genotypes(path, people, sites, np.asarray(np.memmap(path, np.uint8, "r", offset=3, shape=shape)))


def _read_bim(path: Path) -> pl.DataFrame:
    # bed-reader takes several times as long over a genome's worth of lines.
    fields = pl.read_lines(path, glob=False).to_series().str.extract_all(r"\S+")
    fields = fields.filter(fields.list.len() > 0)
    return tidy_sites(
        pl.DataFrame(
            {name: fields.list.get(at) for name, at in zip(SITE_SCHEMA, (0, 3, 1, 4, 5), strict=True)}
        )
    )
