"""VCF. Only hard calls (GT) at sites that passed their filters are read."""

import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

import cyvcf2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import AUTOSOMES, SITE_SCHEMA, Genotypes, tidy_sites
from dementia_risk.records.genotypes.packed import Packed, pack
from dementia_risk.records.tables.source import LONGEST_LINE, Source

# Calls are held at two bits each. A .bed needs no such limit, since it stays on disk.
MOST_CALLS = 16_000_000_000
_CALLS_AT_ONCE = 200_000
_NO_SECOND_COPY = -2
# cyvcf2 keeps 16 bits of an allele's number, so 65537 would pass for 1.
_HUGE_ALLELE = re.compile(rb"\t[^:\t]*?\d{5}")
_RSID = re.compile(r"rs\d+")
_HEADER = (
    '##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)

# htslib's own warnings quote lines of the file.
cyvcf2.cyvcf2.set_htslib_log_level(0)


class _Site(NamedTuple):
    """One alternative allele of a record."""

    row: tuple[str, int, str, str, str]
    # The allele's number; 0 where the record has none.
    counted: int
    alleles: NDArray[np.int16]


def read_vcf(path: Path, wanted: pl.DataFrame | None) -> Genotypes:
    """The genotypes of a VCF, gzipped or not: at every site, or only at those that may be `wanted`."""
    with io.BufferedReader(Source(path).open(), 2**20) as stream:  # type: ignore[type-var]
        lines = _lines(path, stream)
        is_from_plink, header = False, b""
        for _, header in lines:
            is_from_plink |= header.startswith(b"##source=PLINK")
            if header.startswith(b"#CHROM"):
                break
        people = header.decode().split("\t")[9:] if header.startswith(b"#CHROM") else []
        if not people:
            raise DataError(f"{path} has no #CHROM line with samples. Give a VCF with genotypes.")
        sites, packed = _gather(path, _read_sites(path, lines, len(people), wanted), len(people))
    return Genotypes(path, _without_families(people) if is_from_plink else people, sites, packed)


def _lines(path: Path, stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), b""), 1):
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"{path}, line {number}, is over {LONGEST_LINE // 2**20} MB. "
                "Convert the file with `plink2 --make-bed`."
            )
        if not line.isspace():
            yield number, line.rstrip()


def _without_families(names: list[str]) -> list[str]:
    """PLINK joins the family's id to the person's, even where it is 0 or the same."""
    if all(name.startswith("0_") for name in names):
        return [name[2:] for name in names]
    halves = [name[: len(name) // 2] for name in names]
    return halves if [f"{half}_{half}" for half in halves] == names else names


def _read_sites(
    path: Path, lines: Iterable[tuple[int, bytes]], people: int, wanted: pl.DataFrame | None
) -> Iterator[_Site]:
    """htslib would parse every sample of every record, so it is shown only the calls that are wanted."""
    if wanted is not None:
        places, rsids = {*wanted["position"], *wanted["lifted_position"]}, set(wanted["rsid"].drop_nulls())
    header = _HEADER + "\t".join(map(str, range(people))) + "\n"
    with closing(cyvcf2.Writer.from_string(os.devnull, header)) as parser:
        for number, line in lines:
            try:
                *texts, calls = line.split(b"\t", 9)
                chromosome, position, name, reference, others, _, filters, _, layout = (
                    text.decode(errors="replace") for text in texts
                )
                is_wanted = (
                    wanted is None
                    or int(position) in places
                    or not rsids.isdisjoint(_RSID.findall(name.lower()))
                )
                if is_wanted and filters in ("PASS", "."):
                    alleles = _alleles(chromosome, layout, calls, parser, people)
                    spelt = [(at, bases) for at, bases in enumerate(others.split(","), 1) if bases.isalpha()]
                    for at, bases in spelt or [(0, ".")]:
                        yield _Site((chromosome, int(position), name, bases, reference), at, alleles)
            except Exception:  # cyvcf2 raises no narrower class
                raise DataError(
                    f"{path}, line {number}, is damaged or cut short: a VCF record has a whole position and "
                    "a call for each sample, between tabs. Copy the file again."
                ) from None


def _gather(path: Path, sites: Iterator[_Site], people: int) -> tuple[pl.DataFrame, Packed]:
    rows: list[tuple] = []
    blocks = [pack(np.empty((0, people), np.int8))]
    while some := list(itertools.islice(sites, max(1, _CALLS_AT_ONCE // people))):
        own_rows, counted, alleles = zip(*some, strict=True)
        rows += own_rows
        if len(rows) * people > MOST_CALLS:
            raise DataError(f"{path} has too many calls to hold. Convert it with `plink2 --make-bed`.")
        blocks.append(pack(_copies(np.array(alleles), np.array(counted))))
    return tidy_sites(pl.DataFrame(rows, SITE_SCHEMA, orient="row")), np.concatenate(blocks)


def _alleles(
    chromosome: str, layout: str, calls: bytes, parser: cyvcf2.Writer, people: int
) -> NDArray[np.int16]:
    """As [2, people], and negative where missing. Off the autosomes, a single copy counts twice."""
    if (
        layout == "GT"
        and len(calls) == 4 * people - 1
        and calls[3::4] == b"\t" * (people - 1)
        and not calls[1::4].translate(None, b"/|")
    ):
        # The usual form, 0/1 in every cell, is read in place. A full stop sorts below 0.
        return np.frombuffer(calls, np.uint8)[::2].reshape(-1, 2).T.astype(np.int16) - ord("0")
    if calls.count(b"\t") != people - 1:
        raise ValueError("the calls do not match the samples")
    if layout.partition(":")[0] == "GT":
        if _HUGE_ALLELE.search(b"\t" + calls):
            raise ValueError("no site has so many alleles")
        record = parser.variant_from_string(f"1\t1\t.\tA\tC\t.\t.\t.\t{layout}\t{calls.decode()}")
        if record.ploidy <= 2:
            first, second = record.genotype.array()[:, [0, -2]].T
            is_single = (second == _NO_SECOND_COPY) | (record.ploidy == 1)
            is_autosome = chromosome.upper().removeprefix("CHR") in AUTOSOMES
            return np.array([first, np.where(is_single, -1 if is_autosome else first, second)])
    return np.full((2, people), -1, np.int16)


def _copies(alleles: NDArray[np.int16], counted: NDArray[np.int64]) -> NDArray[np.int8]:
    """A half call, or one with a third allele, is missing."""
    is_counted = (alleles == counted.astype(np.int16)[:, None, None]) & (alleles > 0)
    is_known = is_counted | (alleles == 0)
    copies = is_counted[:, 0].view(np.int8) + is_counted[:, 1]
    return np.where(is_known[:, 0] & is_known[:, 1], copies, np.int8(-1))
