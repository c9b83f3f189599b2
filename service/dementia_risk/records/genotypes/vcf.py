"""VCF, through htslib. Only hard calls (GT) at sites that passed their filters are read."""

import io
import itertools
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cyvcf2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import SITE_SCHEMA, Genotypes, tidy_sites
from dementia_risk.records.genotypes.packed import Packed, pack
from dementia_risk.records.tables.source import Source

# Calls are held at two bits each. A .bed needs no such limit, since it stays on disk.
MOST_CALLS = 16_000_000_000
_SITES_AT_ONCE = 200_000
_CALLS_AT_ONCE = 200_000
_NO_SECOND_COPY = -2

# htslib's own warnings quote lines of the file.
cyvcf2.cyvcf2.set_htslib_log_level(0)


def read_vcf(path: Path, wanted: pl.DataFrame | None) -> Genotypes:
    with _worded_errors(path):
        opened = cyvcf2.VCF(str(path))
        people, header = list(opened.samples), opened.raw_header
        sites = _read_sites(path, wanted)
    if not people:
        raise DataError(f"{path} lists variants but no samples. Give a VCF with genotypes.")
    if len(sites) * len(people) > MOST_CALLS:
        raise DataError(f"{path} has too many calls to hold. Convert it with `plink2 --make-bed`.")
    with _worded_errors(path):
        packed = _read_calls(path, header, sites, len(people))
    if "##source=PLINK" in header:
        people = _without_families(people)
    return Genotypes(path, people, sites.select(*SITE_SCHEMA), packed)


def _without_families(names: list[str]) -> list[str]:
    """PLINK joins the family's id to the person's, even where it is 0 or the same."""
    if all(name.startswith("0_") for name in names):
        return [name[2:] for name in names]
    halves = [name[: len(name) // 2] for name in names]
    return halves if [f"{half}_{half}" for half in halves] == names else names


def _read_sites(path: Path, wanted: pl.DataFrame | None) -> pl.DataFrame:
    """A row for each alternative allele, with its record's number and its own; 0 where a record has none."""
    rows = (
        (
            record.CHROM,
            record.POS,
            record.ID,
            record.ALT[allele - 1] if allele else None,
            record.REF,
            at,
            allele,
        )
        for at, record in enumerate(cyvcf2.VCF(str(path), samples=[]))
        if record.FILTER is None
        for allele in [number for number, bases in enumerate(record.ALT, 1) if bases.isalpha()] or [0]
    )
    schema = pl.Schema([*SITE_SCHEMA.items(), ("record", pl.Int64), ("allele", pl.Int64)])
    is_wanted = pl.lit(True)
    if wanted is not None:
        places = pl.concat([wanted["position"], wanted["lifted_position"]]).implode()
        is_wanted = pl.col("position").is_in(places) | pl.col("rsid").is_in(wanted["rsid"].implode())
    frames = [pl.DataFrame(schema=schema)]
    while some := list(itertools.islice(rows, _SITES_AT_ONCE)):
        frames.append(tidy_sites(pl.DataFrame(some, schema, orient="row")).filter(is_wanted))
    return pl.concat(frames)


def _read_calls(path: Path, header: str, sites: pl.DataFrame, people: int) -> Packed:
    """htslib would parse every sample of every record, so it is shown only the lines that are wanted."""
    packed = np.empty((len(sites), -(-people // 4)), np.uint8)
    parser = cyvcf2.Writer.from_string(os.devnull, header)
    with closing(parser), io.BufferedReader(Source(path).open(), 2**20) as stream:  # type: ignore[type-var]
        lines = (line for line in stream if not line.startswith(b"#"))
        line, last, step = b"", -1, max(1, _CALLS_AT_ONCE // people)
        for start in range(0, len(sites), step):
            part, alleles = sites.slice(start, step), []
            for record, position in part.select("record", "position").iter_rows():
                if record > last:
                    line, last = next(itertools.islice(lines, record - last - 1, None)), record
                if int(line.split(b"\t", 2)[1]) != (position or 0):
                    raise ValueError("lines and records are out of step")
                alleles.append(_alleles(line.rstrip(b"\r\n"), parser, people))
            packed[start : start + step] = pack(_copies(np.array(alleles), part["allele"].to_numpy()))
    return packed


def _alleles(line: bytes, parser: cyvcf2.Writer, people: int) -> NDArray[np.int16]:
    """As [2, people], and negative where missing. A single copy, as of a man's X, counts twice."""
    *_, layout, calls = line.split(b"\t", 9)
    if (
        layout == b"GT"
        and len(calls) == 4 * people - 1
        and calls[3::4] == b"\t" * (people - 1)
        and b"\t" not in calls[1::4]
    ):
        # The usual form, 0/1 in every cell, is read in place. A full stop sorts below 0.
        return np.frombuffer(calls, np.uint8)[::2].reshape(-1, 2).T.astype(np.int16) - ord("0")
    record = parser.variant_from_string(line.decode(errors="replace"))
    if "GT" not in record.FORMAT or record.ploidy > 2:
        return np.full((2, people), -1, np.int16)
    first, second = record.genotype.array()[:, [0, -2]].T
    return np.array([first, np.where(second == _NO_SECOND_COPY, first, second)])


def _copies(alleles: NDArray[np.int16], counted: NDArray[np.int64]) -> NDArray[np.int8]:
    """A half call, or one with a third allele, is missing."""
    is_counted = (alleles == counted.astype(np.int16)[:, None, None]) & (alleles > 0)
    is_known = is_counted | (alleles == 0)
    copies = is_counted[:, 0].view(np.int8) + is_counted[:, 1]
    return np.where(is_known[:, 0] & is_known[:, 1], copies, np.int8(-1))


@contextmanager
def _worded_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception:  # cyvcf2 raises no narrower class
        raise DataError(
            f"{path} is a damaged VCF, or is cut short. Check it with `bcftools view`, or copy it again."
        ) from None
