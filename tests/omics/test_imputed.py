"""Simulated output of imputation servers, a file for each chromosome, against plink2 itself."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

pytest.importorskip("bed_reader")
pytest.importorskip("cyvcf2")

from dementia_risk.records.genotypes.apoe import apoe_panel
from dementia_risk.records.genotypes.weights import WORTH
from tests.omics.commands import run
from tests.omics.files import genetics

pytestmark = pytest.mark.skipif(
    not (shutil.which("plink2") and shutil.which("bgzip")), reason="needs Debian's plink2 and tabix"
)

PEOPLE = [f"p{number}" for number in range(120)]
FIELDS = {
    "GT": "Number=1,Type=String",
    "DS": "Number=1,Type=Float",
    "HDS": "Number=2,Type=Float",
    "ADS": "Number=2,Type=Float",
    "GP": "Number=3,Type=Float",
}
# The build's column, the prefix of chromosomes, FORMAT, the FILTERs used, and whether ids are rsIDs.
SERVERS = {
    "minimac3": ("lifted_position", "", "GT:DS:GP", ["PASS", "PASS;GENOTYPED", "GENOTYPED_ONLY"], False),
    "michigan": ("lifted_position", "", "GT:DS:HDS:GP", ["PASS", "GENOTYPED", "IMPUTED"], False),
    "topmed": ("position", "chr", "GT:HDS:GP:DS", ["PASS", "."], False),
    "sanger": ("lifted_position", "", "GT:ADS:DS:GP", ["PASS"], True),
}


def plink2(folder, command):
    subprocess.run(
        ["plink2", *shlex.split(command), "--threads", "1"], cwd=folder, check=True, capture_output=True
    )


def cell(layout, first, second):
    """A call, from the chance that each haplotype has the alternative allele."""
    neither, both = (1 - first) * (1 - second), first * second
    fields = {
        "GT": f"{round(first)}|{round(second)}",
        "DS": f"{first + second:.3f}",
        "HDS": f"{first:.3f},{second:.3f}",
        "ADS": f"{first:.3f},{second:.3f}",
        "GP": f"{neither:.3f},{1 - neither - both:.3f},{both:.3f}",
    }
    return ":".join(fields[name] for name in layout.split(":"))


def simulate(folder, server):
    """Writes imputed/chrN.dose.vcf.gz, the same records in all.vcf, and plink2's weights."""
    build, prefix, layout, filters, has_rsids = SERVERS[server]
    random, records, weights = np.random.default_rng(7), {}, []
    for variant in apoe_panel().sort(pl.col("chromosome").cast(int), build).iter_rows(named=True):
        chromosome, position = prefix + variant["chromosome"], variant[build]
        reference, other = random.permutation([variant["effect"], variant["non_effect"]])
        name = variant["rsid"] if has_rsids else f"{chromosome}:{position}:{reference}:{other}"
        doubt = random.choice([0, 0.01, 0.4], (len(PEOPLE), 2), p=[0.6, 0.3, 0.1])
        chances = np.abs(random.integers(0, 2, doubt.shape) - doubt).tolist()
        start = [
            chromosome,
            str(position),
            name,
            reference,
            other,
            ".",
            random.choice(filters),
            "IMPUTED;R2=0.9",
        ]
        line = "\t".join([*start, layout, *(cell(layout, *own) for own in chances)])
        records.setdefault(variant["chromosome"], []).append(line + "\n")
        if variant[WORTH[1]] is not None:
            weights.append(f"{name} {variant['effect']} {variant[WORTH[1]]}\n")
    header = "##fileformat=VCFv4.2\n"
    for name in layout.split(":"):
        header += f'##FORMAT=<ID={name},{FIELDS[name]},Description="Simulated">\n'
    header += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(PEOPLE) + "\n"
    (imputed := folder / "imputed").mkdir()
    for chromosome, lines in records.items():
        (path := imputed / f"chr{chromosome}.dose.vcf").write_text(header + "".join(lines))
        subprocess.run(["bgzip", path], check=True)
    (folder / "all.vcf").write_text(header + "".join(line for lines in records.values() for line in lines))
    (folder / "weights.txt").write_text("".join(weights))
    return imputed


@pytest.mark.parametrize("server", SERVERS)
def test_scores_of_a_folder_or_its_files_equal_plink2_s(tmp_path, server):
    imputed = simulate(tmp_path, server)
    files = sorted(imputed.iterdir())
    shutil.copy(files[0], imputed / "chr1.empiricalDose.vcf.gz")
    plink2(tmp_path, "--vcf all.vcf --score weights.txt cols=+scoresums")
    expected = pl.read_csv(tmp_path / "plink2.sscore", separator="\t")["SCORE1_SUM"]
    table = genetics(tmp_path, imputed)
    assert table["id"].to_list() == PEOPLE and (table["share_of_variants_found"] == 1).all()
    # plink2 prints six digits.
    np.testing.assert_allclose(table["polygenic_score"], expected, atol=6e-6)
    assert genetics(tmp_path, *files).equals(table)
    output = run("genetics", imputed, "-o", tmp_path / "out.csv").output
    assert "not read (chr1.empiricalDose.vcf.gz)" in output and "not their dosages: 85." in output


def test_apoe_is_called_where_plink2_makes_a_hard_call_of_the_dosage(tmp_path):
    imputed = simulate(tmp_path, "michigan")
    plink2(tmp_path, "--vcf all.vcf dosage=DS --hard-call-threshold 0.1 --make-bed")
    ours, theirs = (genetics(tmp_path, path)["apoe"] for path in (imputed, tmp_path / "plink2.bed"))
    is_called = ours.is_not_null()
    assert ours.filter(is_called).equals(theirs.filter(is_called)) and 60 < is_called.sum() < 100
    # Two doubtful haplotypes can add up to a whole dosage, which only GP shows to be unsure.
    assert theirs.filter(~is_called).count() < 5


@pytest.mark.parametrize(
    ("export", "name", "words"),
    [
        ("--make-pgen", "made.pgen", "PLINK 2"),
        ("--make-pgen", "made.pvar", "PLINK 2"),
        ("--make-pgen", "made", "PLINK 2"),
        ("--export bgen-1.2 ref-first", "made.bgen", "BGEN"),
        ("--export vcf vcf-dosage=DS-only", "made.vcf", "dosages (DS) without"),
        ("--export bcf", "made.bcf", "BCF"),
        ("--export oxford ref-first", "made.gen", "Oxford text"),
        ("--export haps", "made.haps", "Oxford haplotypes"),
        ("--export ped", "made.ped", "PLINK text"),
        ("--export tped", "made.tped", "transposed PLINK text"),
    ],
)
def test_the_command_in_a_refusal_converts_the_file(tmp_path, export, name, words):
    imputed = simulate(tmp_path, "sanger")
    plink2(tmp_path, f"--vcf all.vcf {export} --out made")
    output = run("genetics", tmp_path / name, "-o", tmp_path / "out.csv").output
    assert f" {words}" in output
    plink2(tmp_path, re.search("`plink2 (.*?)`", output)[1])
    converted, direct = (genetics(tmp_path, path) for path in (tmp_path / "converted.bed", imputed))
    np.testing.assert_allclose(converted["polygenic_score"], direct["polygenic_score"], atol=1e-9)


def test_a_bed_for_each_chromosome_is_joined(tmp_path):
    imputed = simulate(tmp_path, "topmed")
    (beds := tmp_path / "beds").mkdir()
    for part, chromosomes in enumerate(["1-6", "7-22"]):
        plink2(tmp_path, f"--vcf all.vcf --chr {chromosomes} --make-bed --out beds/part{part}")
    np.testing.assert_allclose(*(genetics(tmp_path, path)["polygenic_score"] for path in (beds, imputed)))
