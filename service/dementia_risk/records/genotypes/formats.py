"""Formats of genetic data that are not read, each with the command that converts it."""

import re
from pathlib import Path
from typing import NamedTuple

from dementia_risk.errors import DataError


class _Format(NamedTuple):
    name: str
    # How its files start once unzipped, or else how they are named.
    start: bytes | None
    suffixes: tuple[str, ...]
    remedy: str


def _by_plink(source: str) -> str:
    return f"Convert it with `plink2 {source} --make-bed --out converted`, and give converted.bed."


_FORMATS = [
    _Format("PLINK 2", rb"\x6c\x1b[^\0\x01]", (".pgen", ".pvar", ".psam"), _by_plink("--pfile {prefix}")),
    _Format("BCF", rb"BCF", (), _by_plink("--bcf {path}")),
    _Format(
        "BGEN",
        rb".{16}bgen",
        (".bgen",),
        _by_plink("--bgen {path} ref-first --sample {prefix}.sample")
        + " Write ref-last if plink2 made the file.",
    ),
    _Format(
        "Oxford text",
        None,
        (".gen", ".sample"),
        _by_plink("--gen {prefix}.gen ref-first --sample {prefix}.sample"),
    ),
    _Format("Oxford haplotypes", None, (".haps",), _by_plink("--haps {path} --sample {prefix}.sample")),
    _Format("PLINK text", None, (".ped", ".map"), _by_plink("--pedmap {prefix}")),
    _Format("transposed PLINK text", None, (".tped", ".tfam"), _by_plink("--tfile {prefix}")),
    _Format("compressed with Zstandard", rb"\x28\xb5\x2f\xfd", (), "Unpack it with `zstd -d {path}`."),
    _Format("compressed with bzip2", rb"BZh\d1AY", (), "Unpack it with `bunzip2 {path}`."),
    _Format("compressed with xz", rb"\xfd7zXZ", (), "Unpack it with `unxz {path}`."),
    _Format(
        "an Illumina final report",
        rb"\[Header\]",
        (),
        "Export it from GenomeStudio as PLINK text, then run `plink2 --pedmap NAME --make-bed`.",
    ),
    _Format(
        "an array's raw output",
        rb"IDAT|gtc",
        (".idat", ".gtc", ".cel"),
        "Call the genotypes with the array maker's software, and export them as VCF.",
    ),
    _Format(
        "aligned reads",
        rb"BAM\x01|CRAM|@HD\t",
        (),
        "Call the genotypes with `bcftools mpileup -a DP -f REFERENCE.fa {path} | bcftools call -m -Oz -o "
        "called.vcf.gz`.",
    ),
    _Format("unaligned reads", None, (".fastq", ".fq"), "Align them and call the genotypes, to get a VCF."),
]


def refuse_unread_format(path: Path, start: bytes) -> None:
    """Raise a DataError if the file's name or first bytes are those of a format that is not read."""
    plain = path.with_suffix("") if path.suffix in (".gz", ".zst") else path
    for each in _FORMATS:
        if plain.suffix.lower() in each.suffixes or (each.start and re.match(each.start, start, re.DOTALL)):
            remedy = each.remedy.format(path=path, prefix=plain.with_suffix(""))
            raise DataError(f"{path} is {each.name}, which is not read. {remedy}")


def reference_blocks_error(path: Path) -> DataError:
    """The refusal of a gVCF, most of whose calls lie inside blocks and have no record of their own."""
    return DataError(
        f"{path} is a gVCF, whose blocks of reference calls are not read. Expand them with "
        f"`bcftools convert --gvcf2vcf -f REFERENCE.fa {path} -Oz -o converted.vcf.gz`, or with "
        "`gatk GenotypeGVCFs --include-non-variant-sites`."
    )


def no_hard_calls_error(path: Path, layout: str) -> DataError:
    """The refusal of a VCF without GT. `layout` is its FORMAT column."""
    for field in ("DS", "HDS", "GP"):
        if field in layout.split(":"):
            remedy = _by_plink(f"--vcf {path} dosage={field}")
            return DataError(
                f"{path} holds dosages ({field}) without the hard calls (GT) that are read. {remedy}"
            )
    return DataError(
        f"{path} has no hard calls: its FORMAT does not start with GT. Call them with `bcftools call -m`."
    )
