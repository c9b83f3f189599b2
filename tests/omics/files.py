"""Writes simulated or altered genotypes in each format, and runs `genetics` on them."""

import numpy as np
import polars as pl
from bed_reader import open_bed, to_bed

from tests.omics.commands import run

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def genetics(folder, *arguments):
    result = run("genetics", *arguments, "-o", folder / "out.csv")
    assert result.exit_code == 0, result.output
    return pl.read_csv(folder / "out.csv", schema_overrides={"id": pl.String, "polygenic_score": pl.Float64})


def read_bed(path):
    """The sites, the copies of `counted` as [people, sites], and the people."""
    with open_bed(path) as bed:
        sites = pl.DataFrame(
            {
                "chromosome": bed.chromosome,
                "position": bed.bp_position.astype(int),
                "rsid": bed.sid,
                "counted": bed.allele_1,
                "other": bed.allele_2,
            }
        )
        return sites, bed.read(dtype="float64"), bed.iid.tolist()


def made_up_sites(count):
    position = np.arange(1, count + 1)
    rsid = [f"rs{number}" for number in position]
    return pl.DataFrame(
        {"chromosome": "1", "position": 1000 * position, "rsid": rsid, "counted": "A", "other": "G"}
    )


def write_bed(path, sites, copies, people):
    names = {
        "chromosome": "chromosome",
        "bp_position": "position",
        "sid": "rsid",
        "allele_1": "counted",
        "allele_2": "other",
    }
    to_bed(path, copies.copy(), {"iid": people} | {key: sites[name].to_list() for key, name in names.items()})
    return path


def write_vcf(path, sites, copies, people):
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *people]),
    ]
    spelt = np.array(["0/0", "0/1", "1/1", "./."])[np.nan_to_num(copies.T, nan=3).astype(int)]
    for (chromosome, position, rsid, counted, other), calls in zip(sites.iter_rows(), spelt, strict=True):
        lines.append(
            "\t".join([f"chr{chromosome}", str(position), rsid, other, counted, ".", ".", ".", "GT", *calls])
        )
    path.write_text("\n".join(lines) + "\n")
    return path


def write_23andme(path, sites, copies):
    lines = ["# Simulated raw data", "# rsid\tchromosome\tposition\tgenotype"]
    for (chromosome, position, rsid, counted, other), count in zip(sites.iter_rows(), copies, strict=True):
        if len(counted) != len(other):
            counted, other = ("I", "D") if len(counted) > len(other) else ("D", "I")
        call = "--" if np.isnan(count) else "".join(sorted(counted * int(count) + other * int(2 - count)))
        lines.append(f"{rsid}\t{chromosome}\t{position}\t{call}")
    path.write_text("\n".join(lines) + "\n")
    return path


def flipped(sites, which):
    """The same variants, with those chosen read from the other strand."""
    return sites.with_columns(
        pl.Series(
            name,
            [
                allele.translate(COMPLEMENT) if flip else allele
                for allele, flip in zip(sites[name], which, strict=True)
            ],
        )
        for name in ("counted", "other")
    )
