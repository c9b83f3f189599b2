"""VCF and BCF, through htslib. Only hard calls (GT) at sites that passed their filters are read."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import cyvcf2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import (
    SITE_SCHEMA,
    Genotypes,
    Sites,
    tidy_sites,
    variants_per_block,
)
from dementia_risk.records.genotypes.packed import Packed, pack

_SITES_AT_ONCE = 200_000
_NO_SECOND_COPY = -2

# htslib's own warnings quote lines of the file.
cyvcf2.cyvcf2.set_htslib_log_level(0)


def read_vcf(path: Path) -> Genotypes:
    try:
        header = cyvcf2.VCF(str(path))
    except Exception:  # cyvcf2 raises no narrower class
        raise _damaged(path) from None
    people = list(header.samples)
    if not people:
        raise DataError(f"{path} lists variants but no samples. Give a VCF with genotypes.")
    if "##source=PLINK" in header.raw_header:
        people = _without_families(people)
    rows = (
        (record.CHROM, record.POS, record.ID, record.ALT[allele - 1] if allele else None, record.REF)
        for record, allele in _sites(path, samples=[])
    )
    frames = [pl.DataFrame(schema=SITE_SCHEMA)]
    while some := list(itertools.islice(rows, _SITES_AT_ONCE)):
        frames.append(tidy_sites(pl.DataFrame(some, SITE_SCHEMA, orient="row")))
    return Genotypes(path, people, pl.concat(frames), functools.partial(_blocks, path, len(people)))


def _without_families(names: list[str]) -> list[str]:
    """PLINK joins the family's id to the person's, even where it is 0 or the same."""
    if all(name.startswith("0_") for name in names):
        return [name[2:] for name in names]
    halves = [name[: len(name) // 2] for name in names]
    return halves if [f"{half}_{half}" for half in halves] == names else names


def _sites(path: Path, samples: list[str] | None = None) -> Iterator[tuple[cyvcf2.Variant, int]]:
    """A record for each alternative allele, with that allele's number; 0 where it has none."""
    try:
        for record in cyvcf2.VCF(str(path), samples=samples):
            if record.FILTER is None:
                spelt = [number for number, allele in enumerate(record.ALT, 1) if allele.isalpha()]
                for number in spelt or [0]:
                    yield record, number
    except Exception:
        raise _damaged(path) from None


def _blocks(path: Path, people: int, wanted: Sites) -> Iterator[Packed]:
    sites = _sites(path)
    calls = (
        _copies(*next(itertools.islice(sites, gap - 1, None)), people) for gap in np.diff(wanted, prepend=-1)
    )
    while some := list(itertools.islice(calls, variants_per_block(people))):
        yield pack(np.array(some))


def _copies(record: cyvcf2.Variant, allele: int, people: int) -> NDArray[np.int8]:
    """A half call, or one with a third allele, is missing. A single copy, as of a man's X, counts twice."""
    if "GT" not in record.FORMAT or record.ploidy > 2:
        return np.full(people, -1, np.int8)
    alleles = record.genotype.array()
    first, second = alleles[:, 0], alleles[:, -2]
    pair = np.array([first, np.where(second == _NO_SECOND_COPY, first, second)])
    is_counted = (pair == allele) & (allele > 0)
    return np.where((is_counted | (pair == 0)).all(axis=0), is_counted.sum(axis=0), -1).astype(np.int8)


def _damaged(path: Path) -> DataError:
    return DataError(
        f"{path} is a damaged VCF, or is cut short. Check it with `bcftools view`, or copy it again."
    )
