"""VCF. Only hard calls (GT) at sites that passed their filters are read."""

import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes import apoe
from dementia_risk.records.genotypes.formats import no_hard_calls_error, reference_blocks_error
from dementia_risk.records.genotypes.genotypes import (
    AUTOSOMES,
    SITE_SCHEMA,
    Genotypes,
    tidy_chromosome,
    tidy_sites,
)
from dementia_risk.records.genotypes.packed import MOST_CALLS, Packed, pack
from dementia_risk.records.genotypes.vcf_calls import DOSAGE_FIELDS, Alleles, CallParser
from dementia_risk.records.tables.source import LONGEST_LINE, Source

_CALLS_AT_ONCE = 200_000
_RSID = re.compile(rb"rs\d+")
# Imputation servers use FILTER to say where a call came from.
_NO_FAULTS = {"PASS", ".", "GENOTYPED", "GENOTYPED_ONLY", "TYPED", "TYPED_ONLY", "IMPUTED"}
# A gVCF's block has no ALT but one of these, and runs to its END.
_ANY_ALLELE = {b"<NON_REF>", b"<*>", b"<X>", b"."}
_END = re.compile(rb"(?:^|;)END=(\d+)")
# A line's number, its position, and its columns with the samples' cells as the last.
_Line = tuple[int, int, list[bytes]]


class _Site(NamedTuple):
    """One alternative allele of a record."""

    row: tuple[str, int, str, str, str]
    # The allele's number; 0 where the record has none.
    counted: int
    alleles: Alleles


@dataclass
class _Seen:
    """What reading the records showed, beside their calls. See `Genotypes`."""

    notes: Counter[str] = field(default_factory=Counter)
    unsure_apoe: list[tuple[int, str]] = field(default_factory=list)
    chromosomes: set[bytes] = field(default_factory=set)


class _Targets:
    """Some variants' rsIDs, and their positions in both builds."""

    def __init__(self, variants: pl.DataFrame) -> None:
        self.places = {*variants["position"], *variants["lifted_position"]}
        self.rsids = set(variants["rsid"].drop_nulls().cast(pl.Binary))

    def include(self, position: int, name: bytes) -> bool:
        return position in self.places or not self.rsids.isdisjoint(_RSID.findall(name.lower()))


class _Record(NamedTuple):
    """A wanted line's columns, with the samples' cells as one."""

    number: int
    chromosome: str
    position: int
    name: str
    reference: str
    others: str
    filters: str
    layout: str
    cells: bytes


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
        if is_from_plink:
            people = _without_families(people)
        seen = _Seen()
        split = _split(path, lines, seen)
        if wanted is not None:
            split = _at_wanted_places(split, _Targets(wanted))
        records = map(_record, split)
        sites, packed = _gather(path, _read_sites(path, records, people, seen), len(people))
    written = pl.Series([name.decode(errors="replace") for name in seen.chromosomes], dtype=pl.String)
    names = pl.select(tidy_chromosome(pl.lit(written))).to_series()
    return Genotypes(path, people, sites, packed, seen.notes, tuple(seen.unsure_apoe), frozenset(names))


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


def _split(path: Path, lines: Iterable[tuple[int, bytes]], seen: _Seen) -> Iterator[_Line]:
    """Every line of a genome passes through here, so nothing is decoded yet."""
    layout, has_hard_calls = b"GT", False
    for number, line in lines:
        columns = line.split(b"\t", 9)
        try:
            chromosome, place, _, reference, others, _, _, info, layout, _ = columns
            position = int(place)
        except ValueError:
            raise _damaged(path, number) from None
        end = _END.search(info) if others in _ANY_ALLELE else None
        if end and float(end[1]) >= position + len(reference):
            raise reference_blocks_error(path)
        has_hard_calls = has_hard_calls or layout.partition(b":")[0] == b"GT"
        seen.chromosomes.add(chromosome)
        yield number, position, columns
    if seen.chromosomes and not has_hard_calls:
        raise no_hard_calls_error(path, layout.decode(errors="replace"))


def _at_wanted_places(lines: Iterable[_Line], targets: _Targets) -> Iterator[_Line]:
    """A wanted record's neighbours at the same place come too: they may hold the site's third allele."""
    waiting: list[_Line] = []
    last_position, is_wanted = 0, False
    for line in lines:
        _, position, columns = line
        # Records at position 0 have no known place, so each stands alone.
        if position != last_position or position == 0:
            waiting, last_position, is_wanted = [], position, False
        waiting.append(line)
        is_wanted = is_wanted or targets.include(position, columns[2])
        if is_wanted:
            yield from waiting
            waiting = []


def _record(line: _Line) -> _Record:
    number, position, (*texts, cells) = line
    chromosome, _, name, reference, others, _, filters, _, layout = (
        b"\t".join(texts).decode(errors="replace").split("\t")
    )
    return _Record(number, chromosome, position, name, reference, others, filters, layout, cells)


def _read_sites(path: Path, records: Iterable[_Record], people: list[str], seen: _Seen) -> Iterator[_Site]:
    """htslib would parse every sample of every record, so it is shown only the calls that are wanted."""
    apoe_variants = _Targets(apoe.VARIANTS)
    with closing(CallParser(len(people))) as parser:
        for record in records:
            if not _NO_FAULTS.issuperset(record.filters.split(";")):
                seen.notes[f"Records left out, because their FILTER is {record.filters[:40]}"] += 1
                continue
            fields = record.layout.split(":")
            is_autosome = record.chromosome.upper().removeprefix("CHR") in AUTOSOMES
            try:
                alleles = parser.alleles(fields, record.cells, is_autosome=is_autosome)
                if fields[0] == "GT" and apoe_variants.include(record.position, record.name.encode()):
                    unsure = np.flatnonzero(parser.is_unsure(fields, record.cells, alleles))
                    seen.unsure_apoe += [(record.position, people[at]) for at in unsure]
            except Exception:  # cyvcf2 raises no narrower class
                raise _damaged(path, record.number) from None
            if fields[0] != "GT":
                seen.notes["Records taken as missing, because they have no hard calls (GT)"] += 1
            elif not DOSAGE_FIELDS.isdisjoint(fields):
                seen.notes["Records read by their hard calls (GT), not their dosages"] += 1
            spelt = [(at, bases) for at, bases in enumerate(record.others.split(","), 1) if bases.isalpha()]
            for at, bases in spelt or [(0, ".")]:
                yield _Site(
                    (record.chromosome, record.position, record.name, bases, record.reference), at, alleles
                )
        seen.notes["Calls taken as missing, for no reads, a quality of 0 or a failed filter (FT)"] += (
            parser.rejected
        )


def _damaged(path: Path, number: int) -> DataError:
    return DataError(
        f"{path}, line {number}, is damaged or cut short: a VCF record has a whole position and "
        "a call for each sample, between tabs. Copy the file again."
    )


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


def _copies(alleles: NDArray[np.int16], counted: NDArray[np.int64]) -> NDArray[np.int8]:
    """A half call, or one with a third allele, is missing."""
    is_counted = (alleles == counted.astype(np.int16)[:, None, None]) & (alleles > 0)
    is_known = is_counted | (alleles == 0)
    copies = is_counted[:, 0].view(np.int8) + is_counted[:, 1]
    return np.where(is_known[:, 0] & is_known[:, 1], copies, np.int8(-1))
