"""Lists as clinics and cohorts keep them: the right column, the right patient, and no sign missed."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import dementia_risk
from dementia_risk.assessment.assessment import Assessments, every_check
from dementia_risk.batch.column_map import column_file, read_column_file
from dementia_risk.batch.table_match import UnsettledColumns, propose_match
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.cli import main
from dementia_risk.errors import DataError
from dementia_risk.model.catalog import open_named
from dementia_risk.model.table_ids import SeenIds

MODELS = open_named(["paquid-mmse-5y", "thin", "ukbdrs-apoe"])
WANTED = every_check(MODELS)
DAY = date(2027, 1, 2)


def batch_of(text, mapped=None):
    return next(TablePopulation(text.encode(), WANTED, mapped or {}, as_of=DAY).batches())


def values(text, name, mapped=None):
    """Each row's value of one input, or the message that says why it is invalid."""
    checks = next(checks for checks in reversed(WANTED[:-1]) if name in checks.by_name)
    checked = batch_of(text, mapped).checked(checks)
    column = checked.encoded[:, list(checks.by_name).index(name)].tolist()
    return [
        next((f.message for f in found if (f.code, f.input) == ("invalid_value", name)), None)
        or checks.by_name[name].decode(value)
        for value, found in zip(column, checked.findings.by_row(), strict=True)
    ]


def summaries(text, mapped=None):
    return [summary for summary, _ in Assessments(MODELS, batch_of(text, mapped).checked).summaries()]


def states(text, mapped=None):
    return [summary["state"] for summary in summaries(text, mapped)]


def with_column(header, *cells):
    return "\n".join([f'id,age,mmse,"{header}"', *(f'p{n},75,29,"{c}"' for n, c in enumerate(cells))])


@pytest.mark.parametrize(
    ("header", "cell", "name", "expected"),
    [
        ("Gender", "Woman", "sex", "female"),
        ("T2DM", "Checked", "diabetes", True),
        ("Medical history (choice=Diabetes)", "Unchecked", "diabetes", False),
        ("Hx of CVA", "12-Mar-2019", "stroke_or_tia", True),
        ("Smoking status", "Ex-smoker", "smoking", "former"),
        ("Smoking status", "Non-smoker", "smoking", None),
        ("Current smoker", "Yes", "smoking", "current"),
        ("Age (yrs)", "72 years", "age", 72),
        ("Latest MMSE score (/30)", "22/30", "mmse", 22),
        ("APOE genotype", "e3/e4", "apoe_e4_carrier", True),
        ("Mother dementia", "Y", "parent_with_dementia", True),
        ("Dementia dx date", "2021-05-01", "dementia", True),
        ("NACCMMSE", "88", "mmse", None),
        ("DOB", "3 Jan 1950", "age", 76),
        ("DOB", "02-Jan-50", "age", 77),
        ("Birth date", "1950-01-02 00:00:00", "age", 77),
    ],
)
def test_usual_names_and_answers(header, cell, name, expected):
    assert values(f'id,moca,"{header}"\na,28,"{cell}"\n', name) == [expected]


def test_what_cannot_be_read_says_why():
    assert "exact age" in values("id,age\na,90+\n", "age")[0]
    assert "must be" in values("id,mmse\na,22/28\n", "mmse")[0]
    assert states("id,age,mmse\na,75,22/28\n") == ["needs_assessment"]


def test_a_date_is_settled_by_its_column_or_named():
    assert values("id,DOB\na,01/03/1950\nb,25/03/1950\n", "age") == [76, 76]
    assert values("id,DOB\na,01/02/1950\nb,03/25/1950\n", "age") == [77, 76]
    unsettled, same_either_way = values("id,DOB\na,01/02/1950\nb,03/04/1950\n", "age")
    assert "day or the month first" in unsettled
    assert same_either_way == 76


def test_bmi_comes_from_height_and_weight_in_known_units():
    assert values("id,Height,Weight\na,200,100\n", "bmi") == [25]
    assert values("id,Height,Weight\na,2.00,100\n", "bmi") == [25]
    assert values("id,Height (in),Weight (lb)\na,70,174\n", "bmi") == [pytest.approx(24.97, abs=0.01)]
    assert values("id,age,Height (in),Weight\na,70,70,174\n", "bmi") == [None]


def test_one_yes_among_several_columns_is_enough():
    assert values("id,Stroke,TIA\na,N,Y\nb,N,N\nc,?,Y\n", "stroke_or_tia") == [True, False, True]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("IMD quintile", "12"), ("Gender", "12"), ("Alcohol", ("0", "0", "1", "14")), ("Education", "135")],
)
def test_a_likely_match_is_proposed_and_not_taken(header, cells):
    population = TablePopulation(with_column(header, *cells).encode(), WANTED, {})
    assert (population.match.columns[-1].certainty, population.ignored_columns) == ("likely", [header])


@pytest.mark.parametrize("header", ["MMSE_2019", "No dementia", "ADAS13", "Memory OK"])
def test_a_possible_sign_stops_the_run_until_it_is_answered(header):
    text = with_column(header, "1")
    with pytest.raises(UnsettledColumns, match=header):
        batch_of(text)
    assert propose_match(text.encode(), WANTED, {}).columns[-1].needs_answer
    assert batch_of(text, {"ignore": [header]}).ids.to_list() == ["p0"]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Family history of dementia", "Yes"),
        ("Family history", "Dementia"),
        ("MMSE date", "2026-01-05"),
        ("ACE inhibitor", "Yes"),
        ("Postcode", "G30 1AB"),
        ("Comments", "Mother had dementia"),
        ("Comments", "MMSE 29/30"),
    ],
)
def test_harmless_columns_need_no_word(header, cell):
    assert states(with_column(header, cell).replace("id,", "sex,").replace("p0", "F")) == ["risk"]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Problems", "Asthma; vascular dementia"),
        ("Comments", "Daughter says memory is getting worse"),
        ("Notes", "MoCA 17/30 last week"),
        ("Medication", "Donepezil 5mg"),
        ("ICD-10 codes", "I10; G30.9"),
        ("Diagnosis", "AD"),
    ],
)
def test_text_that_speaks_of_impairment_gives_that_patient_advice(header, cell):
    well, unwell = states(with_column(header, "well", cell))
    assert well != unwell == "needs_assessment"


def test_cohorts_are_read_by_their_own_codes():
    nacc = "NACCID,NACCAGE,SEX,NACCMMSE,NACCUDSD,CDRGLOB\nA,88,2,29,1,0\nB,74,1,88,3,0.5\nC,80,1,25,4,1\n"
    assert states(nacc) == ["risk", "needs_assessment", "known_dementia"]
    adni = (
        "RID,AGE,Years_bl,PTGENDER,MMSE,DX\n2,70,4,Male,29,CN\n3,70,0,Male,-1,MCI\n4,70,0,Male,26,Dementia\n"
    )
    assert states(adni) == ["risk", "needs_assessment", "known_dementia"]
    assert values(adni, "age") == [74, 70, 70]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No,Name,NHS Number,age\n1,Ann,943 476 5919,70\n", ["943 476 5919"]),
        ("Patient,MRN,age\nAnn,007,70\n", ["007"]),
        ("ID,EMIS No,age\n1,52,70\n2,17,70\n", ["52", "17"]),
        ("#,Name,age\n1,Ann,70\n", ["Ann"]),
        ("#,age\n2,70\n1,71\n", ["row 1", "row 2"]),
        ("id,age\n2,70\n,71\n", ["2", "row 2"]),
    ],
)
def test_ids(text, expected):
    assert batch_of(text).ids.to_list() == expected


def test_repeated_ids_are_flagged_in_every_state():
    found = summaries("id,age,sex,mmse,dementia\na,75,F,29,n\nb,75,F,29,n\na,75,F,29,y\na,700,F,29,n\n")
    flagged = [any(each["code"] == "repeated_id" for each in summary["findings"]) for summary in found]
    assert flagged == [True, False, True, True]


def test_repeats_are_found_across_batches():
    ids, seen = np.random.default_rng(1).integers(0, 3_000, 2_000).tolist(), SeenIds()
    flagged = np.concatenate([seen.add(pl.Series([each])) for each in ids])
    assert flagged.tolist() == [each in ids[:row] for row, each in enumerate(ids)]
    assert seen.repeats == len(ids) - len(set(ids))


def test_a_saved_match_gives_the_same_result():
    text = "Patient No,DOB,Gender,Stroke,TIA,MMSE score,AMTS,IMD quintile\n07,1950-03-04,2,,Y,29,9,1\n"
    mapped = read_column_file(b'sex: {column: Gender, map: {2: female}}\nignore: ["AM*"]')
    saved = column_file(propose_match(text.encode(), WANTED, mapped))
    assert '# deprivation_fifth: "IMD quintile"' in saved
    assert summaries(text, read_column_file(saved.encode())) == summaries(text, mapped)


def test_a_repeated_key_in_a_column_file_is_an_error():
    with pytest.raises(DataError, match="mmse"):
        read_column_file(b"mmse: A\nmmse: B\n")


def test_the_command_asks_then_prints_and_saves_its_match(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("MRN,DOB,Gender,MMSE_2019,MMSE_2026\n7,1950-03-04,F,29,21\n")
    command = ["assess", "in.csv", "-o", "out.csv", "--as-of", "2027-01-02"]
    stopped = CliRunner().invoke(main, command)
    assert '--ignore "MMSE_2019"' in stopped.stderr
    assert not (tmp_path / "out.csv").exists()
    answers = ["--column", "mmse=MMSE_2026", "--ignore", "MMSE_2019", "--save-columns", "saved.yaml"]
    assert '"Gender" is read as sex' in CliRunner().invoke(main, command + answers).stdout
    assert CliRunner().invoke(main, [*command, "--columns", "saved.yaml"]).exit_code == 0
    assert pl.read_csv("out.csv")["state"].to_list() == ["needs_assessment"]


def test_a_frame_is_matched_as_a_file_is():
    model = dementia_risk.load("paquid-mmse-5y")
    frame = pl.DataFrame({"DOB": [date(1950, 3, 4)], "Gender": ["F"], "MMSE score": [29], "ADAS13": [9]})
    with pytest.raises(UnsettledColumns):
        model.score_table(frame)
    scored = model.score_table(frame, columns={"ignore": ["ADAS13"]}, as_of="2027-01-02")
    expected = model.score({"age": 76, "sex": "female", "mmse": 29})["probability"]
    assert scored["probability"][0] == pytest.approx(expected)


def test_tenths_are_told_from_fifths_in_a_short_list():
    assert all(
        "another scale" in each
        for each in values(with_column("deprivation_fifth", *"25689"), "deprivation_fifth")
    )


@pytest.mark.parametrize(
    ("header", "well", "unwell"),
    [
        ("Are you concerned about your memory?", "No", "Yes"),
        ("subj_mem_complaint", "0", "1"),
        ("Memory worries (1=Yes, 2=No)", "2", "1"),
        ("q12: Do you have trouble with your thinking?", "Not mentioned", "Mentioned"),
        ("Mini-Cog outcome", "Negative screen", "Positive screen"),
        ("How is your memory?", "Very good", "Poor"),
        ("If yes, dementia subtype", "", "Mixed"),
        ("AMTS total (/10)", "10/10", "6/10"),
        ("Mini-ACE", "28", "refused"),
        ("Cognition ACE-III Total /100", "95", "55"),
        ("NORMCOG", "1", "0"),
        ("Read code", "G20..00", "Eu00.00"),
    ],
)
def test_a_sign_is_read_in_the_clinics_own_words(header, well, unwell):
    text = with_column(header, well, unwell).replace("id,", "sex,").replace("p0", "F").replace("p1", "F")
    assert states(text) == ["risk", "needs_assessment"]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Memory problem ruled out", "No"),
        ("No memory concerns", "No"),
        ("Cognition intact", "No"),
        ("Suspected dementia diagnosis", "Yes"),
        ("Carer diagnosed with dementia", "Yes"),
        ("Previous MMSE recall", "1"),
        ("Cognitive test used", "MoCA"),
    ],
)
def test_a_question_whose_answer_could_go_either_way_stops_the_run(header, cell):
    with pytest.raises(UnsettledColumns):
        batch_of(with_column(header, cell))


def test_a_part_of_a_test_counts_only_where_the_total_is_missing():
    text = "id,age,sex,moca_total,moca_recall\na,75,F,29,5\nb,75,F,,0\nc,75,F,,\n"
    assert [state == "needs_assessment" for state in states(text)] == [False, True, False]


def test_a_test_named_in_one_column_is_judged_by_its_value_in_another():
    rows = ["a,75,F,GPCOG patient examination,1-Dec-26,9", "b,75,F,GPCOG patient examination,1-Dec-26,4"]
    rows += ["c,75,F,GPCOG informant interview,1-Dec-26,2", "d,75,F,Body mass index,1-Dec-26,4"]
    text = "\n".join(["id,age,sex,Code Term,Date,Value", *rows])
    assert [state == "needs_assessment" for state in states(text)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("header", "cell", "name", "expected"),
    [
        ("dem_sex", "female", "sex", "female"),
        ("Sex (1=M, 2=F)", "2", "sex", "female"),
        ("ragender", "1.male", "sex", "male"),
        ("D.O.B (Age)", "27/06/1948 (78)", "age", 78),
        ("Year of birth", "1950", "age", 77),
        ("Age", "71 y.o.", "age", 71),
        ("Smoking status", "Never smoked tobacco (XE0oh)", "smoking", "never"),
        ("Has a doctor ever told you that you have dementia?", "Yes", "dementia", True),
    ],
)
def test_forms_and_exports_add_to_names_and_answers(header, cell, name, expected):
    assert values(f'id,moca,"{header}"\na,28,"{cell}"\n', name) == [expected]
