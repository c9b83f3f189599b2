"""PLINK 1 binary files: .bed, with its .bim and .fam."""

import math
from pathlib import Path

import numpy as np
import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import SITE_SCHEMA, Genotypes, tidy_sites


def read_plink(path: Path) -> Genotypes:
    """The genotypes of a .bed, which is mapped into memory and not read."""
    for partner in (path.with_suffix(".bim"), path.with_suffix(".fam")):
        if not partner.is_file():
            raise DataError(f"{path} needs {partner.name} beside it. Copy all three PLINK files.")
    try:
        families, people = _read_fam(path.with_suffix(".fam"))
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


def _read_fam(path: Path) -> tuple[list[str], list[str]]:
    """Each person's family id and own id."""
    rows = [line.split() for line in path.read_text("utf-8").splitlines()]
    rows = [row for row in rows if row and not row[0].startswith("#")]
    return [row[0] for row in rows], [row[1] for row in rows]


def _read_bim(path: Path) -> pl.DataFrame:
    lines = pl.read_lines(path, glob=False).to_series()
    # PLINK writes one tab between fields, and splitting there is far quicker than allowing for any spaces.
    if lines.str.contains(r"^[!-~]+(\t[!-~]+)*$").all():
        fields = lines.str.split("\t")
    else:
        fields = lines.str.extract_all(r"\S+")
        fields = fields.filter(fields.list.len() > 0)
    columns = {name: fields.list.get(at) for name, at in zip(SITE_SCHEMA, (0, 3, 1, 4, 5), strict=True)}
    return tidy_sites(pl.DataFrame(columns))
