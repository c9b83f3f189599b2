"""Arithmetic on genotypes as PLINK packs them: a row per variant, and two bits per person.

A genome-wide study is two billion genotypes, so they are counted and summed without being unpacked.
"""

import math

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.uint8]
# Not imported from model.graph, which would load onnxruntime.
Floats = NDArray[np.float64]

# Copies of the counted allele for each two-bit code.
COPIES = np.array([2, np.nan, 1, 0])
CODES_IN_BYTE = np.arange(256)[:, None] >> np.array([0, 2, 4, 6]) & 3
_CODE_OF_COPIES = np.array([3, 2, 0, 1], np.uint8)
# A byte of four missing calls.
NO_CALLS = 0b01010101
# The most that are held in memory. A .bed needs no such limit, since it stays on disk.
MOST_CALLS = 16_000_000_000
# Working arrays of this size stay in the processor's cache.
_BYTES_AT_ONCE = 2**17


def pack(copies: NDArray[np.integer]) -> Packed:
    """Pack [variants, people] of 0, 1 or 2, with -1 for a missing call."""
    codes = np.pad(_CODE_OF_COPIES[copies], [(0, 0), (0, -copies.shape[1] % 4)])
    return codes[:, 0::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6


def unpack(packed: Packed, people: int) -> Floats:
    """Copies of the counted allele, as [variants, people], with NaN for a missing call."""
    return COPIES[CODES_IN_BYTE].take(packed, axis=0).reshape(len(packed), 4 * packed.shape[1])[:, :people]


def count_genotypes(packed: Packed, among: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each variant, how many of the chosen people have 0, 1 and 2 copies, as [variants, 3]."""
    # A missing call has the code 01, which here serves to mark the low bit of each chosen person.
    chosen = _words(pack(np.where(among, -1, 2)[None]))
    low, high, both = np.empty((3, len(packed)), np.int64)
    for part in parts(packed):
        words = _words(packed[part])
        low_bits, high_bits = words & chosen, words >> 1 & chosen
        for total, bits in ((low, low_bits), (high, high_bits), (both, low_bits & high_bits)):
            total[part] = np.bitwise_count(bits).sum(axis=1, dtype=np.uint32)
    return np.column_stack([both, high - both, among.sum() - low - high + both])


def allele_frequency(counts: NDArray[np.int64]) -> Floats:
    """The counted allele's frequency, from `count_genotypes`. It is NaN where nobody has a call."""
    called = counts.sum(axis=1)
    return counts @ [0, 0.5, 1] / np.where(called, called, np.nan)


def sum_by_person(packed: Packed, worth: Floats, people: int) -> tuple[Floats, Floats]:
    """Each person's sum of `worth`, and their number of missing calls.

    `worth` is [variants, 4]: for 0, 1 and 2 copies and for a missing call. Each person's calls at four
    variants are gathered into one byte, so that one look-up does the work of four.
    """
    # The imaginary part counts the missing calls in the same look-up.
    by_code = worth[:, [2, 3, 1, 0]] + 1j * np.isnan(COPIES)
    totals = np.zeros((4, 8 * math.ceil(packed.shape[1] / 8)), complex)
    for part in parts(packed):
        filler = [(0, -len(by_code[part]) % 4), (0, 0)]
        a, b, c, d = np.pad(by_code[part], filler).reshape(4, -1, 4)
        tables = (d[:, :, None] + c[:, None]).reshape(-1, 16, 1) + (b[:, :, None] + a[:, None]).reshape(
            -1, 1, 16
        )
        starts = np.arange(0, tables.size, 256)[:, None]
        for total, gathered in zip(totals, _transpose(_words(packed[part], 4)), strict=True):
            total += tables.take(gathered.view(np.uint8) + starts, mode="wrap").sum(axis=0)
    by_person = totals.T.ravel()[:people]
    return by_person.real, by_person.imag


def parts(packed: Packed) -> list[slice]:
    """Slices of the variants, each a multiple of four and small enough for the processor's cache."""
    step = 4 * max(1, min(1024, _BYTES_AT_ONCE // (4 * packed.shape[1])))
    return [slice(start, start + step) for start in range(0, len(packed), step)]


def _words(packed: Packed, rows_in: int = 1) -> NDArray[np.uint64]:
    rows, width = packed.shape
    padded = np.zeros((rows + -rows % rows_in, width + -width % 8), np.uint8)
    padded[:rows, :width] = packed
    return padded.view(np.uint64)


def _transpose(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Turns four bytes that each hold a variant of four people into four that each hold a person."""
    quarters = words.reshape(4, -1, words.shape[1])
    for gap, bits, mask in ((1, 2, 0x3333333333333333), (2, 4, 0x0F0F0F0F0F0F0F0F)):
        for first in (0, 3 - gap):
            exchanged = (quarters[first] >> bits ^ quarters[first + gap]) & np.uint64(mask)
            quarters[first + gap] ^= exchanged
            quarters[first] ^= exchanged << bits
    return quarters
