"""Calls that cannot be trusted, sums that must not be made, and formats that are not read."""

import gzip
import zipfile

import numpy as np
import polars as pl
import pytest

pytest.importorskip("bed_reader")
pytest.importorskip("cyvcf2")

from dementia_risk.records.genotypes.opening import open_genotypes
from tests.omics.commands import run
from tests.omics.files import genetics, write_bed

E4, E2 = "19 44908684 rs429358 T C", "19 44908822 rs7412 C T"
COLUMNS = "rsID chr_name chr_position effect_allele other_allele effect_weight"


def write(path, *lines):
    """Spaces stand for tabs, except in comments."""
    is_comment = [line.startswith("#") and not line.startswith("#CHROM") for line in lines]
    tabbed = [line if kept else line.replace(" ", "\t") for line, kept in zip(lines, is_comment, strict=True)]
    path.write_text("\n".join(tabbed) + "\n")
    return path


def vcf(path, people, *records):
    return write(
        path, "##fileformat=VCFv4.2", f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {people}", *records
    )


def said(folder, *arguments, exit_code=0):
    result = run("genetics", *arguments, "-o", folder / "said.csv")
    assert result.exit_code == exit_code, result.output
    return result.output


def scores(folder, file, *weights):
    path = write(folder / "weights.tsv", *weights)
    return genetics(folder, file, "--weights", path)["polygenic_score"].to_list()


@pytest.mark.parametrize(
    ("layout", "good", "bad", "word"),
    [
        ("GT:AD:DP:GQ:PL", "15,15:30:99:400,0,400", "0,0:0:0:0,0,0", "no reads"),
        ("GT:DP", "30", "0", "no reads"),
        ("GT:AD", "15,15", "0,0", "no reads"),
        ("GT:AD:DP", "15,15:30", "0,0:.", "no reads"),
        ("GT:GQ", "9.5", "0", "quality of 0"),
        ("GT:FT", "PASS", "LowGQ", "failed filter"),
        ("GT:FT", ".", "LowGQ;LowDP", "failed filter"),
        ("GT:DP", ".", "2", "too few good reads"),
        ("GT:DP:GQ", "30:99", "30:6", "too few good reads"),
        ("GT:DS", "0.9", "0.45", "unsure imputation"),
        ("GT:HDS", "0.02,0.99", "0.4,0.3", "unsure imputation"),
        ("GT:GP", "0,0.95,0.05", "0.6,0.4,0", "unsure imputation"),
    ],
)
def test_a_call_without_grounds_is_never_e3_e3(tmp_path, layout, good, bad, word):
    records = f"{E4} . PASS . {layout} 0/1:{good} 0/0:{bad}", f"{E2} . PASS . GT 0/0 0/0"
    path = vcf(tmp_path / "a.vcf", "a b", *records)
    table = genetics(tmp_path, path)
    assert table.select("apoe", "apoe_e4_carrier").rows() == [("e3/e4", True), (None, None)]
    assert word in said(tmp_path, path) + table["apoe_note"][1]


@pytest.mark.parametrize(
    ("filters", "apoe"),
    [
        ("PASS;GENOTYPED", "e4/e4"),
        ("GENOTYPED_ONLY", "e4/e4"),
        ("IMPUTED", "e4/e4"),
        ("GENOTYPED;LowR2", None),
    ],
)
def test_a_filter_that_only_says_where_a_call_came_from_is_no_fault(tmp_path, filters, apoe):
    path = vcf(tmp_path / "a.vcf", "a", f"{E4} . {filters} . GT:DS 1|1:2", f"{E2} . PASS . GT:DS 0|0:0")
    assert genetics(tmp_path, path)["apoe"][0] == apoe
    assert (f"FILTER is {filters}: 1." in said(tmp_path, path)) == (apoe is None)


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize("kind", ["vcf", "bed"])
@pytest.mark.parametrize(
    ("alleles", "copies"), [("T C", [2, 1, 2]), ("C T", [0, 1, 0]), ("A G", [2, 1, 2]), ("G A", [0, 1, 0])]
)
def test_rows_that_disagree_are_missing_and_a_gap_in_one_is_filled(
    tmp_path, alleles, copies, kind, is_reversed
):
    rows = [(E4, [0, np.nan, 2]), (f"19 44908684 seq-1 {alleles}", copies), (E2, [0, 0, 0])]
    rows = rows[::-1] if is_reversed else rows
    if kind == "vcf":
        spelt = {0: "0/0", 1: "0/1", 2: "1/1"}
        records = [
            f"{site} . . . GT " + " ".join(spelt.get(each, "./.") for each in own) for site, own in rows
        ]
        path = vcf(tmp_path / "a.vcf", "a b c", *records)
    else:
        names = ["chromosome", "position", "rsid", "other", "counted"]
        sites = pl.DataFrame([site.split() for site, _ in rows], names, orient="row").cast({"position": int})
        path = write_bed(tmp_path / "a.bed", sites, np.array([own for _, own in rows], float).T, list("abc"))
    before = path.read_bytes()
    assert genetics(tmp_path, path)["apoe"].to_list() == [None, "e3/e4", "e4/e4"]
    assert "disagrees or shows a third allele: 1." in said(tmp_path, path)
    assert path.read_bytes() == before


def test_a_reference_row_does_not_hide_a_variant_row(tmp_path):
    records = (
        "19 44908684 . T . . . . GT 0/0 0/0 ./.",
        f"{E4} . . . GT 1/1 ./. 0/1",
        f"{E2} . . . GT 0/0 0/0 0/0",
    )
    assert genetics(tmp_path, vcf(tmp_path / "a.vcf", "a b c", *records))["apoe"].to_list() == [
        None,
        "e3/e3",
        "e3/e4",
    ]


@pytest.mark.parametrize("position", [1000, 5])
@pytest.mark.parametrize(("first", "second"), [("G", "C"), ("AT", "ATT")])
def test_a_third_allele_on_its_own_row_is_not_counted_as_the_reference(tmp_path, position, first, second):
    records = (
        f"1 1000 . A {second} . . . GT 0/0 0/0 0/1 1/1 0/1",
        f"1 1000 rs1 A {first} . . . GT 0/0 0/1 0/0 0/0 1/0",
    )
    path = vcf(tmp_path / "a.vcf", "AA AG AC CC GC", *records)
    assert scores(tmp_path, path, COLUMNS, f"rs1 1 {position} A {first} 1") == [2, 1, None, None, None]


def test_an_insertion_after_a_base_leaves_its_call_alone(tmp_path):
    path = vcf(tmp_path / "a.vcf", "a", "1 1000 . A G . . . GT 0/1", "1 1000 . A AT . . . GT 1/1")
    assert scores(tmp_path, path, COLUMNS, "rs1 1 1000 G A 1", "rs2 1 1000 AT A 10") == [21]


def test_one_base_says_nothing_of_an_indel_so_it_adds_the_mean(tmp_path):
    others = [f"1 {at} . A G . . . GT 0/0" for at in (1, 2)]
    weights = [
        f"{COLUMNS} allelefrequency_effect",
        "rs9 2 1000 TC T 1 0.9",
        "rs1 1 1 G A 1 0.5",
        "rs2 1 2 G A 1 0.5",
    ]
    records = [*others, "chr2 1000 . T . . . . GT 0/0"]
    assert scores(tmp_path, vcf(tmp_path / "a.vcf", "a", *records), *weights) == [1.8]
    raw = write(tmp_path / "a.txt", "rs1 1 1 AA", "rs2 1 2 AA", "i5 2 1000 TT")
    assert scores(tmp_path, raw, *weights) == [1.8]
    records.append("chr2 1000 . TC T . . . GT 0/0")
    assert scores(tmp_path, vcf(tmp_path / "a.vcf", "a", *records), *weights) == [2]


@pytest.mark.parametrize(
    ("lines", "is_refused"),
    [
        (["#weight_type=Odds Ratio over expected risk", COLUMNS, "rs1 1 1 G A 0.8"], True),
        (["# Weight_Type = OR,,,", COLUMNS, "rs1 1 1 G A 0.8"], True),
        (["#weight_type=relative risk", COLUMNS, "rs1 1 1 G A 0.8"], True),
        ([f"{COLUMNS} weight_type", "rs1 1 1 G A 0.8 HR"], True),
        ([COLUMNS, *(f"rs{at} 1 {at} G A 1.0{at}" for at in range(1, 7))], True),
        (["#weight_type=beta", COLUMNS, *(f"rs{at} 1 {at} G A 1.0{at}" for at in range(1, 7))], False),
        ([COLUMNS, *(f"rs{at} 1 {at} G A 1" for at in range(1, 7))], False),
        (["#weight_type=log(OR)", COLUMNS, "rs1 1 1 G A 0.8"], False),
        (["#weight_type=ln(Hazard Ratio)", COLUMNS, "rs1 1 1 G A 0.8"], False),
        (["#weight_type=NR", COLUMNS, "rs1 1 1 G A 0.8"], False),
    ],
)
def test_ratios_are_not_summed(tmp_path, lines, is_refused):
    path = vcf(tmp_path / "a.vcf", "a", "1 1 rs1 A G . . . GT 0/1")
    output = said(tmp_path, path, "--weights", write(tmp_path / "w.tsv", *lines), exit_code=int(is_refused))
    assert ("cannot be added up" in output) == is_refused


def test_a_column_of_weights_that_comes_twice_is_refused(tmp_path):
    weights = write(tmp_path / "w.tsv", f"{COLUMNS} effect_weight", "rs1 1 1 G A 0.8 0.1")
    output = said(tmp_path, vcf(tmp_path / "a.vcf", "a"), "--weights", weights, exit_code=1)
    assert "two columns named effect_weight" in output


def test_an_empty_genotype_in_raw_data_is_no_call(tmp_path):
    path = write(tmp_path / "a.txt", "rs429358 19 45411941 CC", "rs7412 19 45412079 CC", "rs9 Y 1000 ")
    assert genetics(tmp_path, path)["apoe"][0] == "e4/e4"


def test_files_are_joined_only_for_the_same_people_on_other_chromosomes(tmp_path):
    one = vcf(tmp_path / "1.vcf", "a b", "1 1 rs1 A G . . . GT 0/1 0/0")
    other = vcf(tmp_path / "19.vcf", "b a", f"{E4} . . . GT:DS 0/0:0.4 1/1:2", f"{E2} . . . GT 0/0 0/0")
    assert genetics(tmp_path, one, other).select("id", "apoe").rows() == [("a", "e4/e4"), ("b", None)]
    assert len(open_genotypes(tmp_path).sites) == 3
    namesakes = vcf(tmp_path / "namesakes.vcf", "a b", "chr1 7 . A G . . . GT 0/1 0/0")
    assert "both hold chromosome 1" in said(tmp_path, one, namesakes, exit_code=1)
    fewer = vcf(tmp_path / "fewer.vcf", "a", "2 7 . A G . . . GT 0/1")
    assert "whose other people differ" in said(tmp_path, one, fewer, exit_code=1)


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (f"{E4} . . . DS 2", "dosage=DS --make-bed"),
        (f"{E4} . . . GP 0,0,1", "dosage=GP --make-bed"),
        ("chr19 44908000 . G <NON_REF> . . END=44909000 GT:DP 0/0:30", "bcftools convert --gvcf2vcf"),
        ("chr19 5 . G . . . DP=3;END=9 GT 0/0", "is a gVCF"),
    ],
)
def test_a_vcf_of_another_kind_is_named(tmp_path, record, words):
    assert words in said(tmp_path, vcf(tmp_path / "a.vcf", "a", record), exit_code=1)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.bcf", gzip.compress(b"BCF\2\2", mtime=0), "plink2 --bcf"),
        ("a.bam", gzip.compress(b"BAM\1", mtime=0), "bcftools mpileup"),
        ("a.vcf.zst", b"\x28\xb5\x2f\xfd", "zstd -d"),
        ("report.txt", b"[Header]\nGSGT Version", "Illumina final report"),
        ("a.ped", b"f a 0 0 1 1 A A", "plink2 --pedmap"),
    ],
    ids=["bcf", "bam", "zst", "illumina", "ped"],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in said(tmp_path, tmp_path / name, exit_code=1)


def test_a_zipped_vcf_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(vcf(tmp_path / "a.vcf", "a"), "a.vcf")
    assert "is a VCF in a zip" in said(tmp_path, tmp_path / "a.zip", exit_code=1)
