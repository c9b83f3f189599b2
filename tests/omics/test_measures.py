"""GEO, FreeSurfer and Clinica files as tables."""

import gzip
import shutil

import polars as pl
import pytest

from dementia_risk.errors import DataError
from dementia_risk.records.measures import read_measures
from tests.omics.commands import run

SERIES = """!Series_title\t"Made up"

!Sample_title\t"one"\t"two"
!Sample_characteristics_ch1\t"status: AD"\t"age: 81"
!Sample_characteristics_ch1\t"age: 70"\t"status: CTL"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"a"\t1\t10
"b"\t2\tnull
"c"\t9\t30
"d"\t4\t5
"e"\t6\t
"f"\t7\t8
!series_matrix_table_end
"""
PLATFORM = "^Annotation\n#ID = probe\nID\tGene title\tGene symbol\n"
PLATFORM += "a\t\tAPP\nb\t\tAPP\nc\t\tAPP\nd\t\tA///B\ne\t\tMAPT\nf\t\t\n"


@pytest.fixture(scope="module")
def freesurfer(shared):
    return shared / "data/imaging/freesurfer_format_samples"


def test_a_real_series_matrix(shared):
    path = shared / "data/omics/geo_gse4226/GSE4226_series_matrix.txt.gz"
    table = read_measures(path)
    assert table.select("^probe_.*$").shape == (28, 9600)
    assert table["characteristics"].value_counts()["count"].to_list() == [7] * 4
    last = gzip.decompress(path.read_bytes()).decode().splitlines()[-2].split("\t")
    assert table["probe_9600"].to_list() == [float(cell) for cell in last[1:]]
    assert table.row(0, named=True).items() >= {"id": "GSM96454", "probe_1": 8.916687}.items()


def test_genes_are_the_median_of_their_probes_and_characteristics_go_by_key(tmp_path):
    (tmp_path / "series.txt").write_text(SERIES)
    (tmp_path / "platform.annot").write_text(PLATFORM)
    run(
        "measures",
        tmp_path / "series.txt",
        "--probes",
        tmp_path / "platform.annot",
        "-o",
        tmp_path / "out.csv",
    )
    assert pl.read_csv(tmp_path / "out.csv").to_dicts() == [
        {"id": "GSM1", "title": "one", "status": "AD", "age": 70, "gene_APP": 2, "gene_MAPT": 6},
        {"id": "GSM2", "title": "two", "status": "CTL", "age": 81, "gene_APP": 20, "gene_MAPT": None},
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("!series_matrix_table_end\n", "", "no complete table"),
        ("\t9\t30", "\t9", "probe c lacks a cell"),
        ("\t9\t30", "\t9\t30,5", "probe c is not a number"),
        ('"d"', '"c"', "each probe once"),
    ],
)
def test_a_damaged_series_matrix_is_refused(tmp_path, old, new, message):
    (tmp_path / "series.txt").write_text(SERIES.replace(old, new))
    with pytest.raises(DataError, match=message):
        read_measures(tmp_path / "series.txt")


def test_stats_files_give_what_freesurfer_s_own_tables_hold(freesurfer, tmp_path):
    (stats := tmp_path / "sub-0001/stats").mkdir(parents=True)
    for name in ("aseg", "lh.aparc", "rh.aparc"):
        shutil.copy(freesurfer / f"sub-0001_{name}.stats", stats / f"{name}.stats")
    (person,) = read_measures(tmp_path).to_dicts()
    for side in ("lh", "rh"):
        table = read_measures(freesurfer / f"aparcstats2table_{side}_thickness.tsv")
        assert table.shape == (226, 38)
        assert table.row(0, named=True).items() <= person.items()
    assert (person["Left-Lateral-Ventricle"], person["lh_entorhinal_volume"]) == (4245.9, 1988)
    assert person["eTIV"] == 1560838.764254


def test_tables_join_by_subject_and_head_size_has_one_name(freesurfer, tmp_path):
    header = (freesurfer / "asegstats2table_header_only.tsv").read_text().strip()
    (tmp_path / "aseg.txt").write_text(f"{header}\nnew" + "".join(f"\t{n}" for n in range(1, 57)) + "\n")
    for side in ("lh", "rh"):
        shutil.copy(freesurfer / f"aparcstats2table_{side}_thickness.tsv", tmp_path)
    table = read_measures(tmp_path)
    assert len(table) == 227
    assert table.filter(id="new").select("eTIV", "lh_insula_thickness").row(0) == (55, None)


def test_a_cut_or_clashing_stats_file_is_refused(freesurfer, tmp_path):
    text = (freesurfer / "sub-0001_aseg.stats").read_text()
    (tmp_path / "a_aseg.stats").write_text(text)
    (tmp_path / "b_aseg.stats").write_text(text.replace("4245.9", "4500.0"))
    with pytest.raises(DataError, match="sub-0001 has two values of Left-Lateral-Ventricle"):
        read_measures(tmp_path)
    (tmp_path / "b_aseg.stats").write_text("\n".join(text.splitlines()[:-3]))
    with pytest.raises(DataError, match="not a whole FreeSurfer stats file"):
        read_measures(tmp_path)


def test_clinica_s_regional_tables(tmp_path):
    """Written from Clinica's specification: no real file is at hand."""
    for person, session, mean in [("01", "M000", 0.41), ("01", "M012", 0.39), ("02", "M000", 0.52)]:
        name = f"sub-{person}_ses-{session}_T1w_space-AAL2_map-graymatter_statistics.tsv"
        (tmp_path / name).write_text(
            f"index\tlabel_name\tmean_scalar\n0.0\tBackground\t0.01\n1.0\tHippocampus_L\t{mean}\n"
        )
    table = read_measures(tmp_path)
    assert table.columns == ["id", "session", "AAL2_graymatter_Hippocampus_L"]
    assert table.rows() == [
        ("sub-01", "ses-M000", 0.41),
        ("sub-01", "ses-M012", 0.39),
        ("sub-02", "ses-M000", 0.52),
    ]


def test_both_channels_of_a_series_are_kept_and_keys_ignore_case(tmp_path):
    second = '!Sample_characteristics_ch2\t"status: pool"\t"status: pool"\n!series_matrix_table_begin'
    text = SERIES.replace("!series_matrix_table_begin", second).replace("age: 70", "Age: 70")
    (tmp_path / "series.txt").write_text(text)
    table = read_measures(tmp_path / "series.txt")
    assert table.select("status", "status_ch2", "age").rows() == [("AD", "pool", "70"), ("CTL", "pool", "81")]


def test_probes_without_a_gene_are_counted(tmp_path):
    (tmp_path / "series.txt").write_text(SERIES)
    (tmp_path / "platform.annot").write_text(PLATFORM)
    notes = []
    read_measures(tmp_path / "series.txt", tmp_path / "platform.annot", tell=notes.append)
    assert "2 of 6 probes were left out" in notes[0]


def test_every_subject_in_a_folder_is_kept_or_named(tmp_path):
    for subject, program in [("A", "mri_segstats"), ("B", "segstats.py"), ("C", "another"), ("D", None)]:
        (stats := tmp_path / subject / "stats").mkdir(parents=True)
        if program:
            (stats / "aseg.stats").write_text(
                f"# generating_program {program}\n# subjectname {subject}\n"
                "# ColHeaders Index Volume_mm3 StructName\n1 4000 Left-Hippocampus\n2 nan Optic-Chiasm\n"
            )
    (tmp_path / "A/stats/lh.aparc.a2009s.stats").touch()
    output = run("measures", tmp_path, "-o", tmp_path / "out.csv").output
    assert pl.read_csv(tmp_path / "out.csv").rows() == [("A", 4000), ("B", 4000), ("C", 4000)]
    assert "aparc.stats: D." in output and "lh.aparc.a2009s.stats" in output and "Optic-Chiasm" in output
    (tmp_path / "D/stats/aseg.stats").touch()
    with pytest.raises(DataError, match=r"aseg\.stats"):
        read_measures(tmp_path)
