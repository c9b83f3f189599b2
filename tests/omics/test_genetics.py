"""`dementia-risk genetics`, against PLINK's outputs and the phased 1000 Genomes calls."""

import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("bed_reader")
pytest.importorskip("cyvcf2")

from dementia_risk.records.genotypes import packed
from dementia_risk.records.genotypes.matching import match
from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.genotypes.weights import WORTH, read_weights
from tests.omics.commands import run
from tests.omics.files import (
    flipped,
    genetics,
    made_up_sites,
    read_bed,
    write_23andme,
    write_bed,
    write_vcf,
)


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data/genetics/kg1000_ad_variants"


@pytest.fixture(scope="module")
def genomes(folder):
    return read_bed(folder / "ad68_grch38.bed")


@pytest.fixture(scope="module")
def plink_scores(folder):
    return pl.read_csv(folder / "oracle/grs65.sscore", separator="\t")["SCORE1_SUM"].to_numpy()


def all_83(build="position"):
    return read_weights().variants.select(
        "chromosome", pl.col(build).alias("position"), "rsid", counted="effect", other="non_effect"
    )


def test_the_bundled_weights_are_the_published_ones(shared):
    table = shared / "data/genetics/ad_score_weights/bellenguez2022_grs83_supp_table32_grch38.tsv"
    published = pl.read_csv(table, separator="\t").sort("rsid")
    ours = read_weights().variants.sort("rsid")
    assert ours.select("position", "effect", "non_effect", WORTH[1], "frequency").rows() == (
        published.select("Position", "Risk allele", "Other allele", "Beta", "Risk allele frequency").rows()
    )


@pytest.mark.parametrize("name", ["ad68_grch38.bed", "ad68_grch38", "ad68_grch38.vcf.gz"])
def test_scores_agree_with_plink(folder, genomes, plink_scores, tmp_path, name):
    table = genetics(tmp_path, folder / name)
    assert table.columns[:5] == [
        "id",
        "apoe",
        "apoe_e4_carrier",
        "polygenic_score",
        "share_of_variants_found",
    ]
    assert table["id"].to_list() == genomes[2]
    np.testing.assert_allclose(table["polygenic_score"], plink_scores, atol=1e-9)
    np.testing.assert_allclose(table["share_of_variants_found"], 65 / 83, atol=1e-6)


def test_apoe_agrees_with_the_phased_calls_and_two_variants_give_no_score(folder, tmp_path):
    table = genetics(tmp_path, folder / "apoe_phased_grch37.vcf.gz")
    truth = pl.read_csv(folder / "oracle/apoe_from_phase.tsv", separator="\t")["apoe_from_phase"]
    assert table["apoe"].to_list() == truth.replace("e1/e3", "e2/e4").to_list()
    assert table["apoe_e4_carrier"].to_list() == table["apoe"].str.contains("e4").to_list()
    assert table.filter(apoe="e2/e4")["apoe_note"].str.contains("e1/e3").all()
    assert table["polygenic_score"].is_null().all()
    assert table["reason"].str.contains("Only 0 of the score's 83").all()


@pytest.mark.parametrize("flips", ["none", "all", "half"])
@pytest.mark.parametrize("write", [write_bed, write_vcf])
def test_order_swaps_strand_and_build_change_nothing(genomes, plink_scores, tmp_path, write, flips):
    # The first 180 people are British and Finnish, so their frequencies resemble the published ones.
    sites, copies, people = genomes
    random = np.random.default_rng(1)
    expected = genetics(tmp_path, write_bed(tmp_path / "plain.bed", sites, copies[:180], people[:180]))
    lift = dict(read_weights().variants.select("position", "lifted_position").rows())
    swap = pl.Series(random.random(len(sites)) < 0.5)
    sites = sites.with_columns(
        pl.col("position").replace(lift | {44908684: 45411941, 44908822: 45412079}),
        counted=sites["other"].zip_with(swap, sites["counted"]),
        other=sites["counted"].zip_with(swap, sites["other"]),
    )
    sites = flipped(sites, random.random(len(sites)) < {"none": 0, "all": 1, "half": 0.5}[flips])
    order = random.permutation(len(sites))
    copies = np.where(swap, 2 - copies, copies)[:180, order]
    table = genetics(tmp_path, write(tmp_path / "altered.bed", sites[order], copies, people[:180]))
    np.testing.assert_allclose(table["polygenic_score"], plink_scores[:180], atol=1e-9)
    assert table["apoe"].equals(expected["apoe"])


def test_other_ancestries_never_put_a_variant_on_the_wrong_strand(folder, genomes, tmp_path):
    sites, copies, people = genomes
    panel = pl.read_csv(folder / "populations_2504.panel", separator="\t", truncate_ragged_lines=True)
    flips = np.arange(len(sites)) % 2 == 0
    groups = [np.isin(people, group["sample"]) for _, group in panel.group_by("super_pop")]
    resolved = 0
    for number, rows in enumerate([*groups, np.arange(len(people)) < 400]):
        ids = np.array(people)[rows].tolist()
        plain, mixed = (
            match(
                read_weights().variants,
                open_genotypes(write_bed(tmp_path / f"{name}{number}.bed", own, copies[rows], ids)),
            ).found
            for name, own in (("plain", sites), ("mixed", flipped(sites, flips)))
        )
        resolved += mixed["is_ambiguous"].sum()
        assert set(mixed.select("site", "counts_effect").rows()) <= set(
            plain.select("site", "counts_effect").rows()
        )
    assert resolved > 7  # Europeans alone give 7


def test_ambiguous_variants_are_left_out_where_the_strand_cannot_be_told(tmp_path):
    variants, sites = read_weights().variants, all_83()
    is_ambiguous = (sites["counted"] + sites["other"]).is_in(["AT", "TA", "CG", "GC"])
    is_single = (sites["counted"] + sites["other"]).str.len_bytes() == 2
    sites = flipped(sites, is_single & pl.Series(np.arange(83) % 2 == 0))
    path = write_vcf(tmp_path / "mixed.vcf", sites, np.full((1, 83), 2.0), ["a"])
    row = genetics(tmp_path, path).row(0, named=True)
    assert row["share_of_variants_found"] == pytest.approx(74 / 83, abs=1e-6)
    assert row["polygenic_score"] == pytest.approx(variants.filter(~is_ambiguous)[WORTH[2]].sum())
    assert "9 A/T or C/G variants were left out" in run("genetics", path, "-o", tmp_path / "x.csv").output


def test_a_missing_call_counts_as_the_mean_and_many_give_no_score(tmp_path):
    weights = read_weights().variants
    random = np.random.default_rng(2)
    copies = random.binomial(2, 0.4, (99, 83)).astype(float)
    copies[random.random(copies.shape) < 0.03] = np.nan
    copies[0, :30] = np.nan
    people = [f"p{number}" for number in range(99)]
    table = genetics(tmp_path, write_bed(tmp_path / "gaps.bed", all_83(), copies, people))
    filled = np.where(np.isnan(copies), np.nanmean(copies, axis=0), copies)
    np.testing.assert_allclose(table["polygenic_score"][1:], (filled @ weights[WORTH[1]].to_numpy())[1:])
    np.testing.assert_allclose(table["share_of_variants_found"], 1 - np.isnan(copies).mean(axis=1), atol=1e-6)
    assert table["polygenic_score"][0] is None and "two thirds are needed" in table["reason"][0]

    few = genetics(tmp_path, write_vcf(tmp_path / "few.vcf", all_83(), copies[1:9], people[1:9]))
    filled = np.where(np.isnan(copies), 2 * weights["frequency"].to_numpy(), copies)[1:9]
    np.testing.assert_allclose(few["polygenic_score"], filled @ weights[WORTH[1]].to_numpy())


@pytest.mark.parametrize("style", ["23andme", "zip", "ancestry", "myheritage", "windows"])
def test_raw_data_from_testing_companies(tmp_path, style):
    copies = np.random.default_rng(3).integers(0, 3, 83).astype(float)
    path = write_23andme(tmp_path / "jo.txt", all_83("lifted_position"), copies)
    text = (
        path.read_text() + "rs429358\t19\t45411941\tCT\nrs7412\t19\t45412079\tCC\ni1\tY\t5\tA\ni2\t1\t9\t--\n"
    )
    rows = [line.split("\t") for line in text.splitlines()[2:]]
    if style == "ancestry":
        text = "rsid\tchromosome\tposition\tallele1\tallele2\n"
        text += "".join("\t".join([*row[:3], row[3][0], row[3][-1]]).replace("-", "0") + "\n" for row in rows)
    elif style == "myheritage":
        text = "RSID,CHROMOSOME,POSITION,RESULT\n" + "".join('"' + '","'.join(row) + '"\n' for row in rows)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-16") if style == "windows" else text.encode())
    if style == "zip":
        with zipfile.ZipFile(tmp_path / "jo.zip", "w") as archive:
            archive.write(path, "genome.txt")
        path = tmp_path / "jo.zip"
    expected = pytest.approx(copies @ read_weights().variants[WORTH[1]].to_numpy())
    assert genetics(tmp_path, path).row(0)[:5] == ("jo", "e3/e4", True, expected, 1.0)


@pytest.mark.parametrize("build", ["position", "lifted_position"])
@pytest.mark.parametrize("is_flipped", [False, True])
def test_a_no_call_in_raw_data_counts_as_the_mean_on_either_strand(tmp_path, build, is_flipped):
    weights, sites = read_weights().variants, all_83(build)
    copies = np.random.default_rng(6).integers(0, 3, 83).astype(float)
    copies[::4] = np.nan
    sites = flipped(sites, ((sites["counted"] + sites["other"]).str.len_bytes() == 2) & is_flipped)
    row = genetics(tmp_path, write_23andme(tmp_path / "jo.txt", sites, copies)).row(0, named=True)
    filled = np.where(np.isnan(copies), 2 * weights["frequency"].to_numpy(), copies)
    assert row["polygenic_score"] == pytest.approx(filled @ weights[WORTH[1]].to_numpy())
    assert row["share_of_variants_found"] == pytest.approx(62 / 83, abs=1e-6)


@pytest.mark.parametrize(
    ("calls", "apoe"),
    [(["C"], None), (["TT", "CC"], None), (["--", "CT", "TC", "II"], "e3/e4")],
)
def test_half_a_call_or_two_that_disagree_give_no_apoe(tmp_path, calls, apoe):
    path = tmp_path / "jo.txt"
    rows = [f"i{number}\t19\t45411941\t{call}\n" for number, call in enumerate(calls)]
    path.write_text("rs7412\t19\t45412079\tCC\n" + "".join(rows))
    assert genetics(tmp_path, path).select("apoe", "apoe_e4_carrier").row(0) == (apoe, apoe and True)


@pytest.mark.parametrize("other", ["0/1", "0"])
def test_half_a_vcf_call_is_missing_and_a_huge_allele_number_is_refused(tmp_path, other):
    path = write_vcf(tmp_path / "a.vcf", made_up_sites(0), np.empty((2, 0)), ["a", "b"])
    start = path.read_text() + f"chr19\t44908684\t.\tT\tC\t.\t.\t.\tGT:PS\t{other}:44908684\t"
    path.write_text(start + "1\n")
    assert genetics(tmp_path, path)["apoe_e4_carrier"].to_list() == [other == "0/1" or None, None]
    path.write_text(start + "0/65537\n")
    assert "line 4, is damaged" in run("genetics", path, "-o", tmp_path / "x.csv").output


def test_apoe_from_awkward_vcf_records(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", made_up_sites(0), np.empty((5, 0)), list("abcde"))
    with path.open("a") as stream:
        stream.write("19\t44908684\t.\tT\tG,C\t.\tPASS\t.\tGT\t0/2\t0/1\t./2\t2|2\t0/0\n")
        stream.write("19\t44908822\t.\tC\tT\t.\tLowQual\t.\tGT\t1/1\t1/1\t1/1\t1/1\t1/1\n")
        stream.write("19\t44908822\t.\tC\t.\t.\t.\t.\tGT\t0/0\t0/0\t0/0\t./.\t0/0\n")
    assert genetics(tmp_path, path).select("apoe", "apoe_e4_carrier").rows() == [
        ("e3/e4", True),
        (None, None),
        (None, None),
        (None, True),
        ("e3/e3", False),
    ]


def test_plain_calls_read_as_htslib_reads_them(tmp_path):
    """A further field sends every record through htslib."""
    random = np.random.default_rng(5)
    calls = random.choice(
        ["0/0", "0|1", "1/1", "2/1", "./.", "./1", "1", "."], (60, 3), p=[0.15] * 6 + [0.05] * 2
    )
    read = []
    for layout, more in (("GT", ""), ("GT:DP", ":30")):
        path = write_vcf(tmp_path / "a.vcf", made_up_sites(0), np.empty((3, 0)), list("abc"))
        rows = [
            "\t".join([f"X\t{at}\t.\tA\tC,G\t.\t.\t.", layout, *(call + more for call in own)])
            for at, own in enumerate(calls, 1)
        ]
        path.write_text(path.read_text() + "\r\n\n".join(rows) + " \n\n")
        read.append(open_genotypes(path).copies(np.arange(120)))
    np.testing.assert_array_equal(*read)
    copies_of_c = {"0/0": 0, "0|1": 1, "1/1": 2, "1": 2}
    np.testing.assert_array_equal(
        read[0][::2], [[copies_of_c.get(call, np.nan) for call in own] for own in calls]
    )


def test_a_header_in_the_fam_file_is_no_person(genomes, plink_scores, tmp_path):
    sites, copies, people = genomes
    bed = write_bed(tmp_path / "headed.bed", sites, copies[:9], people[:9])
    fam = bed.with_suffix(".fam")
    fam.write_text("#FID IID PAT MAT SEX PHENO\n" + fam.read_text())
    table = genetics(tmp_path, bed)
    assert table["id"].to_list() == people[:9]
    np.testing.assert_allclose(table["polygenic_score"], plink_scores[:9], atol=1e-9)


def test_a_wrong_rsid_does_not_move_a_variant(genomes, plink_scores, tmp_path):
    sites, copies, people = genomes
    sites = sites.with_columns(rsid=read_weights().variants["rsid"].reverse()[:68])
    table = genetics(tmp_path, write_bed(tmp_path / "named.bed", sites, copies[:9], people[:9]))
    np.testing.assert_allclose(table["polygenic_score"], plink_scores[:9], atol=1e-9)


@pytest.mark.parametrize(
    "name",
    [
        "PGS000001.txt.gz",
        "PGS000001_hmPOS_GRCh38.txt.gz",
        "PGS000802_hmPOS_GRCh37.txt",
        "PGS004255_hmPOS_GRCh38.txt.gz",
    ],
)
def test_pgs_catalog_files(shared, tmp_path, name):
    path = shared / "data/genetics/pgs_catalog_format_samples" / name
    rows = pl.read_csv(path, separator="\t", comment_prefix="#").to_dicts()
    copies = np.random.default_rng(4).integers(0, 3, len(rows))
    expected, sites = 0.0, []
    for number, (row, count) in enumerate(zip(rows, copies, strict=True), 1):
        count = count > 0 if row.get("is_dominant") else count == 2 if row.get("is_recessive") else count
        expected += row["effect_weight"] * count if "effect_weight" in row else row[f"dosage_{count}_weight"]
        sites.append(
            (
                row["chr_name"],
                row.get("hm_pos") or number,
                row.get("rsID", "."),
                row["effect_allele"],
                row["other_allele"],
            )
        )
    vcf = write_vcf(tmp_path / "a.vcf", pl.DataFrame(sites, orient="row"), copies[None].astype(float), ["a"])
    assert genetics(tmp_path, vcf, "--weights", path)["polygenic_score"][0] == pytest.approx(expected)


def test_weights_without_the_other_allele_or_listed_twice(tmp_path):
    weights = tmp_path / "w.txt"
    weights.write_text(
        "rsID\teffect_allele\teffect_weight\nrs1\tA\t1\nrs1\tG\t10\nrs2\tG\t100\nrs3\tA\t1000\nrs3\tT\t7\n"
    )
    bed = write_bed(tmp_path / "a.bed", made_up_sites(3), np.array([[2.0, 1, 0], [1, 2, 2]]), ["a", "b"])
    assert genetics(tmp_path, bed, "--weights", weights)["polygenic_score"].to_list() == [102, 2011]


def test_percentiles_need_a_stated_ancestry_and_hold_only_for_it(folder, tmp_path):
    assert not [
        name for name in genetics(tmp_path, folder / "ad68_grch38.bed").columns if "percentile" in name
    ]
    table = genetics(tmp_path, folder / "ad68_grch38.bed", "--reference-ancestry", "european")
    panel = pl.read_csv(folder / "populations_2504.panel", separator="\t", truncate_ragged_lines=True)
    joined = table.join(panel, left_on="id", right_on="sample")
    flagged = dict(joined.group_by("super_pop").agg((pl.col("percentile_european") > 90).mean()).rows())
    # Three standard errors of a share among 503 people.
    assert flagged["EUR"] == pytest.approx(0.1, abs=0.04) and flagged["AFR"] > 3 * flagged["EUR"]


def test_bad_files_are_refused_and_the_output_is_kept(shared, folder, tmp_path):
    bed = write_bed(tmp_path / "cut.bed", made_up_sites(3), np.ones((9, 3)), list("abcdefghi"))
    bed.write_bytes(bed.read_bytes()[:-1])
    (tmp_path / "cut.vcf.gz").write_bytes((folder / "ad68_grch38.vcf.gz").read_bytes()[:30_000])
    short = write_vcf(tmp_path / "short.vcf", all_83(), np.ones((4, 83)), list("abcd"))
    short.write_text(short.read_text()[:-9])
    (tmp_path / "table.csv").write_text("id,age\n1,70\n")
    (tmp_path / "empty").touch()
    good, samples = folder / "ad68_grch38.bed", shared / "data/genetics/pgs_catalog_format_samples"
    (output := tmp_path / "out.csv").write_text("kept")
    for arguments, message in [
        ([bed], "does not hold the 3 variants of 9 people"),
        ([tmp_path / "cut.vcf.gz"], "cut short"),
        ([short], "cut short"),
        ([tmp_path / "table.csv"], "line 1 is not raw data"),
        ([tmp_path / "empty"], "is no VCF"),
        ([tmp_path / "absent.vcf"], "No such file"),
        ([good, good], "more than once"),
        ([good, "--weights", samples / "complex_variants_PGS004239.txt"], "variant 6: its effect_allele"),
        ([good, "--weights", tmp_path / "table.csv"], "no column effect_allele"),
    ]:
        result = run("genetics", *arguments, "-o", output)
        assert result.exit_code == 1 and message in result.output, result.output
    assert output.read_text() == "kept"


@given(st.integers(1, 70), st.integers(1, 40), st.integers(0, 99))
def test_packed_arithmetic_equals_the_plain_kind(people, variants, seed):
    random = np.random.default_rng(seed)
    copies, among = random.integers(-1, 3, (variants, people)), random.random(people) < 0.6
    worth, bits = random.normal(size=(variants, 4)), packed.pack(copies)
    np.testing.assert_array_equal(packed.unpack(bits, people), np.where(copies < 0, np.nan, copies))
    counts = (copies[:, among, None] == np.arange(3)).sum(axis=1)
    np.testing.assert_array_equal(packed.count_genotypes(bits, among), counts)
    total, missing = packed.sum_by_person(bits, worth, people)
    np.testing.assert_allclose(total, np.take_along_axis(worth, copies, axis=1).sum(axis=0), atol=1e-12)
    np.testing.assert_array_equal(missing, (copies < 0).sum(axis=0))
