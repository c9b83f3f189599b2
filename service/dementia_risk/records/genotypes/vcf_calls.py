"""The calls in one record of a VCF, and which of them to trust."""

import os
import re

import cyvcf2
import numpy as np
from numpy.typing import NDArray

from dementia_risk.records.genotypes.packed import Floats

# Allele numbers as [2, people], negative where missing.
Alleles = NDArray[np.int16]
Flags = NDArray[np.bool_]

DOSAGE_FIELDS = frozenset(["DS", "HDS", "GP"])
_QUALITY_FIELDS = frozenset(["DP", "AD", "GQ", "FT"])
# PLINK 2's defaults make a hard call of a dosage this near to a whole number.
MOST_DOSAGE_APART = 0.1
# A genotype quality of 20 is one error in 100. So is missing one of two alleles in seven reads.
LEAST_SURE_QUALITY = 20
FEWEST_SURE_READS = 7
_NO_SECOND_COPY = -2
# cyvcf2 keeps 16 bits of an allele's number, so 65537 would pass for 1.
_HUGE_ALLELE = re.compile(rb"\t[^:\t]*?\d{5}")
_HEAD = np.arange(4)
_PLAIN_HEADS = re.compile(rb"(?:[.0-9][/|][.0-9]:)*+")
# Callers differ in whether these are whole numbers.
_NUMBERS = "".join(
    f'##FORMAT=<ID={name},Number=.,Type=Float,Description="">\n'
    for name in ("DP", "AD", "GQ", *DOSAGE_FIELDS)
)
_HEADER = (
    '##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    f'##FORMAT=<ID=FT,Number=1,Type=String,Description="">\n{_NUMBERS}'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)

# htslib's own warnings quote lines of the file.
cyvcf2.cyvcf2.set_htslib_log_level(0)


class CallParser:
    """Reads the samples' cells of a record. `fields` are the names in its FORMAT."""

    def __init__(self, people: int) -> None:
        self.people = people
        # How many calls were made missing, for want of reads or by their own filter.
        self.rejected = 0
        self._htslib = cyvcf2.Writer.from_string(
            os.devnull, _HEADER + "\t".join(map(str, range(people))) + "\n"
        )

    def close(self) -> None:
        """Release htslib's file."""
        self._htslib.close()

    def alleles(self, fields: list[str], cells: bytes, *, is_autosome: bool) -> Alleles:
        """Everyone's two alleles. Off the autosomes, a single copy counts twice."""
        if fields[0] != "GT":
            return np.full((2, self.people), -1, np.int16)
        alleles = self._plain_alleles(cells)
        if alleles is not None and _QUALITY_FIELDS.isdisjoint(fields):
            return alleles
        record = self._parse(fields, cells)
        if alleles is None:
            alleles = self._any_alleles(record, cells, is_autosome)
        is_unfounded = self._is_unfounded(record, fields)
        if is_unfounded.any():
            self.rejected += int((alleles[0, is_unfounded] >= 0).sum())
            alleles[:, is_unfounded] = -1
        return alleles

    def is_unsure(self, fields: list[str], cells: bytes, alleles: Alleles) -> Flags:
        """Whose call is only a best guess: good enough for a sum, and too weak to be reported alone."""
        if (_QUALITY_FIELDS | DOSAGE_FIELDS).isdisjoint(fields):
            return np.zeros(self.people, bool)
        record = self._parse(fields, cells)
        reads = self._reads(record, fields)
        # Arrays put GQ on a scale of their own, so it counts only beside reads.
        is_unsure = (reads < FEWEST_SURE_READS) | (
            ~np.isnan(reads) & (self._total(record, fields, "GQ") < LEAST_SURE_QUALITY)
        )
        limit = MOST_DOSAGE_APART + 1e-6  # htslib holds single precision
        for name in ("DS", "HDS"):
            is_unsure |= np.abs(self._total(record, fields, name) - (alleles > 0).sum(axis=0)) > limit
        if "GP" in fields:
            is_unsure |= np.fmax.reduce(record.format("GP", "Float"), axis=1) < 1 - limit
        return is_unsure & (alleles >= 0).all(axis=0)

    def _plain_alleles(self, cells: bytes) -> Alleles | None:
        """The usual form, where every cell starts like 0/1, is read in place. A full stop sorts below 0."""
        codes = np.frombuffer(cells, np.uint8)
        if (
            len(cells) == 4 * self.people - 1
            and cells[3::4] == b"\t" * (self.people - 1)
            and not cells[1::4].translate(None, b"/|")
        ):
            return codes[::2].reshape(-1, 2).T.astype(np.int16) - ord("0")
        starts = np.flatnonzero(np.frombuffer(b"\t" + cells, np.uint8) == ord("\t"))
        if len(starts) != self.people:
            raise ValueError("the calls do not match the samples")
        if starts[-1] + 3 >= len(codes):
            return None
        heads = codes[starts[:, None] + _HEAD]
        if not _PLAIN_HEADS.fullmatch(heads.tobytes()):
            return None
        return heads[:, ::2].T.astype(np.int16) - ord("0")

    def _any_alleles(self, record: cyvcf2.Variant, cells: bytes, is_autosome: bool) -> Alleles:
        if _HUGE_ALLELE.search(b"\t" + cells):
            raise ValueError("no site has so many alleles")
        if record.ploidy > 2:
            return np.full((2, self.people), -1, np.int16)
        first, second = record.genotype.array()[:, [0, -2]].T
        is_single = (second == _NO_SECOND_COPY) | (record.ploidy == 1)
        return np.array([first, np.where(is_single, -1 if is_autosome else first, second)])

    def _parse(self, fields: list[str], cells: bytes) -> cyvcf2.Variant:
        return self._htslib.variant_from_string(
            f"1\t1\t.\tA\tC\t.\t.\t.\t{':'.join(fields)}\t{cells.decode()}"
        )

    def _is_unfounded(self, record: cyvcf2.Variant, fields: list[str]) -> Flags:
        """GATK writes 0/0 for a sample without reads, and shows it only by a depth or quality of 0."""
        is_unfounded = np.zeros(self.people, bool)
        for name in ("DP", "GQ"):
            if name in fields:
                is_unfounded |= record.format(name, "Float")[:, 0] == 0
        if "AD" in fields and "GQ" not in fields:
            # Where nothing rates the call, reads that show neither allele cannot have made it.
            is_unfounded |= self._total(record, fields, "AD") == 0
        if "FT" in fields:
            is_unfounded |= ~np.isin(record.format("FT", "String"), ["PASS", ".", ""])
        return is_unfounded

    def _reads(self, record: cyvcf2.Variant, fields: list[str]) -> Floats:
        """DP, or else the sum of AD."""
        depth = self._total(record, fields, "DP")
        return np.where(np.isnan(depth), self._total(record, fields, "AD"), depth)

    def _total(self, record: cyvcf2.Variant, fields: list[str], name: str) -> Floats:
        """The sum of each person's numbers in a field, or NaN where there is none."""
        if name not in fields:
            return np.full(self.people, np.nan)
        values = record.format(name, "Float")
        return np.where(np.isnan(values[:, 0]), np.nan, np.nansum(values, axis=1))
