"""Tells a genotype file's format from its content."""

import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.consumer import read_consumer
from dementia_risk.records.genotypes.formats import refuse_unread_format
from dementia_risk.records.genotypes.genotypes import Genotypes
from dementia_risk.records.genotypes.joining import files_in, join_by_people
from dementia_risk.records.genotypes.plink import read_plink
from dementia_risk.records.genotypes.repeats import reconcile
from dementia_risk.records.tables.opening import worded_errors
from dementia_risk.records.tables.source import DAMAGED_ZIP, Source

# A testing company's file has some 20 MB.
MOST_RAW_DATA_BYTES = 512 * 2**20


def open_genotypes(path: Path, wanted: pl.DataFrame | None = None) -> Genotypes:
    """The genotypes in a file, or in a folder with a file for each chromosome.

    A PLINK file set may be named by any of its files, or by their common prefix.
    Sites that cannot be among the `wanted` variants may be left out.
    """
    first, *rest = open_all([path], wanted)
    if rest:
        raise DataError(
            f"{first.path} and {rest[0].path} hold different people. Merge them with `bcftools merge`, or "
            "name one file."
        )
    return first


def open_all(paths: Sequence[Path], wanted: pl.DataFrame | None = None) -> list[Genotypes]:
    """One set of genotypes for each set of people in the files and folders. See `open_genotypes`."""
    files: list[Genotypes] = []
    for path in paths:
        if path.is_dir() and not Path(f"{path}.bed").exists():
            files += _open_folder(path, wanted)
        else:
            files.append(_open_file(path, wanted))
    return join_by_people(files, wanted)


def _open_folder(folder: Path, wanted: pl.DataFrame | None) -> list[Genotypes]:
    with worded_errors(Source(folder)):
        paths, others = files_in(folder)
    if not paths:
        for path in others:
            refuse_unread_format(path, b"")
        raise DataError(
            f"{folder} holds no .vcf, .vcf.gz or .bed. Unpack any zips, or name the files to read."
        )
    first, *rest = (_open_file(path, wanted) for path in paths)
    names = ", ".join(path.name for path in others[:5]) + (", ..." if len(others) > 5 else "")
    unread = Counter({f"Other files in {folder} that were not read ({names})": len(others)})
    return [first._replace(notes=first.notes + unread), *rest]


def _open_file(path: Path, wanted: pl.DataFrame | None) -> Genotypes:
    if path.suffix in (".bim", ".fam"):
        path = path.with_suffix(".bed")
    elif not path.is_file():
        path = next((file for file in (Path(f"{path}.bed"), Path(f"{path}.pgen")) if file.exists()), path)
    try:
        with worded_errors(Source(path)):
            genotypes = _read(path, wanted)
    except ModuleNotFoundError as error:
        raise DataError(
            f"{path} needs the `genetics` extra ({error.name} is not installed). "
            'In the project folder, run: pip install ".[genetics]"'
        ) from error
    if repeated := [person for person, count in Counter(genotypes.people).items() if count > 1]:
        raise DataError(f"{repeated[0]} is in {path} more than once. Give each person one sample.")
    return genotypes


def _read(path: Path, wanted: pl.DataFrame | None) -> Genotypes:
    source = Source(path)
    with source.open() as stream:
        start = stream.read(20)
    refuse_unread_format(path, start)
    if start.startswith(b"\x6c\x1b"):
        return reconcile(read_plink(path), wanted)
    if b"##fileformat=VCF" in start:
        # Its library is optional, and slow to import.
        from dementia_risk.records.genotypes.vcf import read_vcf

        return reconcile(read_vcf(path, wanted), wanted)
    if start.startswith(b"PK\x03\x04"):
        source = Source(_unzipped(path))
    with source.open_text(source.encoding()) as stream:
        text = stream.read(MOST_RAW_DATA_BYTES)
    if len(text) == MOST_RAW_DATA_BYTES:
        raise DataError(f"{path} is no VCF or PLINK .bed, and is too large to be one person's raw data.")
    if text.startswith("##fileformat=VCF"):
        raise DataError(
            f"{path} is a VCF in a zip or in UTF-16. Unpack it with `unzip`, or save it as UTF-8."
        )
    genotypes = read_consumer(path, text)
    # Many people's files may be open at once.
    return genotypes if wanted is None else genotypes.only(wanted)


def _unzipped(path: Path) -> bytes:
    with suppress(*DAMAGED_ZIP), zipfile.ZipFile(path) as archive:
        if len(archive.namelist()) == 1:
            return archive.open(archive.namelist()[0]).read(MOST_RAW_DATA_BYTES)
    raise DataError(
        f"{path} is not a zip of one readable file. Unpack it, and give the file with the genotypes."
    )
