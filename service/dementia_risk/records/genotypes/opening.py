"""Tells a genotype file's format from its content."""

import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.consumer import read_consumer
from dementia_risk.records.genotypes.genotypes import Genotypes
from dementia_risk.records.tables.opening import worded_errors
from dementia_risk.records.tables.source import DAMAGED_ZIP, Source

# A testing company's file has some 20 MB.
MOST_RAW_DATA_BYTES = 512 * 2**20


def open_genotypes(path: Path, wanted: pl.DataFrame | None = None) -> Genotypes:
    """A PLINK file set may be named by any of its files, or by their common prefix.

    Sites that cannot be among the `wanted` variants may be left out.
    """
    if path.suffix in (".bim", ".fam"):
        path = path.with_suffix(".bed")
    elif not path.exists() and Path(f"{path}.bed").exists():
        path = Path(f"{path}.bed")
    try:
        with worded_errors(Source(path)):
            genotypes = _read(path, wanted)
    except ModuleNotFoundError as error:
        raise DataError(
            f"{path} needs the `genetics` extra ({error.name} is not installed). "
            'In the project folder, run: pip install ".[genetics]"'
        ) from error
    require_distinct(genotypes.people, str(path))
    return genotypes


def require_distinct(people: list[str], where: str) -> None:
    """Refuse a list that has someone twice. `where` names the files for the message."""
    if repeated := [person for person, count in Counter(people).items() if count > 1]:
        raise DataError(
            f"{repeated[0]} is in {where} more than once. Give each person one sample, in one file."
        )


def _read(path: Path, wanted: pl.DataFrame | None) -> Genotypes:
    source = Source(path)
    with source.open() as stream:
        start = stream.read(20)
    # Each library is slow to import, and only one is needed.
    if start.startswith(b"\x6c\x1b"):
        from dementia_risk.records.genotypes.plink import read_plink

        return read_plink(path)
    if start.startswith(b"BCF"):
        raise DataError(f"{path} is BCF. Convert it with `bcftools view`, or with `plink2 --make-bed`.")
    if b"##fileformat=VCF" in start:
        from dementia_risk.records.genotypes.vcf import read_vcf

        return read_vcf(path, wanted)
    if start.startswith(b"PK\x03\x04"):
        source = Source(_unzipped(path))
    with source.open_text(source.encoding()) as stream:
        text = stream.read(MOST_RAW_DATA_BYTES)
    if len(text) == MOST_RAW_DATA_BYTES:
        raise DataError(f"{path} is no VCF or PLINK .bed, and is too large to be one person's raw data.")
    return read_consumer(path, text)


def _unzipped(path: Path) -> bytes:
    with suppress(*DAMAGED_ZIP), zipfile.ZipFile(path) as archive:
        if len(archive.namelist()) == 1:
            return archive.open(archive.namelist()[0]).read(MOST_RAW_DATA_BYTES)
    raise DataError(
        f"{path} is not a zip of one readable file. Unpack it, and give the file with the genotypes."
    )
