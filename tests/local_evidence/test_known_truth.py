"""The commands on simulated charts, against what the simulation knows to be true."""

import json
import math

import polars as pl
import pytest

from dementia_training.composition.incidence import count_incidence
from dementia_training.errors import CohortError
from dementia_training.simulated_charts.fhir import write_fhir
from dementia_training.simulated_charts.omop import write_omop
from dementia_training.simulated_charts.people import INDEX_DATE, LAST_DAY, true_observed_over_expected
from dementia_training.simulated_charts.truth import AGEING, hazards, thin_risk, true_risk, years_until
from tests.charts.test_postgres import PASSWORD, column_type, psycopg, server, url  # noqa: F401
from tests.documentation import ROOT, code_blocks
from tests.local_evidence.support import FROM_2015, covers, performance, run, validated


def test_the_true_risk_is_the_integral_of_the_hazards(people):
    for person in people[:20]:
        dementia, death = hazards(person.traits)
        free, risk, step = 1.0, 0.0, 0.001
        for at in range(5000):
            growth = math.exp(AGEING * (at + 0.5) * step) * step
            risk += free * dementia * growth
            free *= math.exp(-(dementia + death) * growth)
        assert true_risk(person.traits) == pytest.approx(risk, rel=1e-3)
        assert years_until(dementia + death, -math.log(free)) == pytest.approx(5)


def test_validate_recovers_the_true_observed_over_expected(people, checked):
    truth = true_observed_over_expected(people)
    assert covers(checked["observed_expected"], truth) and not covers(checked["observed_expected"], 1)
    assert checked["people"] == sum(person.suits_thin for person in people)
    left = [step["rows_left"] for step in checked["flow"]]
    assert left[0] == len(people) and sum(person.is_at_risk for person in people) in left


def test_extract_then_validate_equals_one_step(people, cdm, checked, tmp_path):
    run("extract", "thin", cdm, *FROM_2015, "-o", tmp_path / "cohort.csv")
    assert performance(validated("thin", tmp_path / "cohort.csv", tmp_path)) == performance(checked)

    run("score", "thin", tmp_path / "cohort.csv", "-o", tmp_path / "scored.csv")
    scored = dict(pl.read_csv(tmp_path / "scored.csv").select("id", "probability").drop_nulls().rows())
    published = {person.id: thin_risk(person.traits) for person in people if person.suits_thin}
    assert scored == pytest.approx(published, abs=1e-4)


def test_fhir_has_the_people_and_events_of_omop_and_recovers_the_truth(people, checked, tmp_path):
    write_fhir(people, tmp_path / "export")
    figures = validated("thin", tmp_path / "export", tmp_path / "checked", *FROM_2015)
    assert (figures["flow"], figures["events"]) == (checked["flow"], checked["events"])
    assert covers(figures["observed_expected"], true_observed_over_expected(people))
    assert "simulated" in json.dumps(figures["verdict"]).lower()


def test_fhir_gives_the_very_figures_of_omop_where_nobody_moves_away(people, tmp_path):
    """FHIR cannot say on which day someone left, and that is all that it lacks."""
    stayed = [person for person in people[:2000] if person.died or person.last_seen == LAST_DAY]
    write_fhir(stayed, tmp_path / "export")
    write_omop(stayed, tmp_path / "cdm")
    from_fhir, from_omop = (
        validated("thin", tmp_path / data, tmp_path / f"{data}-checked", *FROM_2015)
        for data in ("export", "cdm")
    )
    assert performance(from_fhir) == performance(from_omop)


def test_the_options_reach_the_cohort(people, cdm, tmp_path):
    (tmp_path / "side.csv").write_text(
        "id,deprivation_fifth\n" + "".join(f"{each.id},5\n" for each in people)
    )
    options = ("--gap-days", 365, "--observed-days", 730, "--ages", 70, 90, "--with", tmp_path / "side.csv")
    figures = validated("thin", cdm, tmp_path, *FROM_2015, *options, "--predictions", tmp_path / "risks.csv")
    entered = [
        person
        for person in people
        if person.suits_thin
        and person.traits.age >= 70
        and (INDEX_DATE - person.first_seen).days >= 730
        and not any(record.what == "dementia" and record.day.year == 2015 for record in person.records)
    ]
    assert figures["people"] == len(entered)
    # The paper's weight for the most deprived fifth.
    risks = {person.id: 1 - (1 - thin_risk(person.traits)) ** math.exp(0.225529) for person in entered}
    assert dict(pl.read_csv(tmp_path / "risks.csv").select("id", "predicted").rows()) == pytest.approx(
        risks, rel=1e-4
    )


def test_postgresql_gives_the_figures_of_its_files(server, cdm, checked, tmp_path):  # noqa: F811
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute("CREATE SCHEMA cdm")
        for file in cdm.iterdir():
            header, _, rows = file.read_text().partition("\n")
            types = {
                name: "text" if name.endswith("name") else column_type(name) for name in header.split(",")
            }
            columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
            database.execute(f"CREATE TABLE cdm.{file.stem} ({columns})")
            with database.cursor().copy(f"COPY cdm.{file.stem} FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows)
    data = url(server, "cdm")
    assert performance(validated("thin", data, tmp_path / "checked", *FROM_2015)) == performance(checked)

    printed = run("recalibrate", "thin", "--data", data, *FROM_2015, "-o", tmp_path / "here")
    printed += run("validate", "thin", "--data", data, "-o", tmp_path / "refused", exit_code=1)
    assert PASSWORD not in printed and "--index-date" in printed
    assert not [file for file in tmp_path.rglob("*.*") if PASSWORD.encode() in file.read_bytes()]


def test_a_recipe_extracts_the_true_inputs(people, cdm, tmp_path):
    run("extract", ROOT / "training/recipes/charts-5y.yaml", cdm, *FROM_2015, "-o", tmp_path / "cohort.csv")
    cohort = pl.read_csv(tmp_path / "cohort.csv")
    for name in ("hearing_loss", "falls", "delirium", "diabetes"):
        truly = {person.id for person in people if person.is_at_risk and name in person.traits.has}
        assert set(cohort.filter(pl.col(name).cast(pl.Boolean))["id"]) == truly & set(cohort["id"]) != set()


def test_a_year_of_outcomes_never_judges_a_five_year_risk(cdm, tmp_path):
    early = ("--data", cdm, *FROM_2015, "--horizon-years", 1)
    printed = run("validate", "thin", *early, "-o", tmp_path / "thin")
    assert "has no curve" in printed and "In the high band" in printed
    (thin,) = (
        each
        for each in json.loads((tmp_path / "thin/comparison.json").read_text())["models"]
        if each["name"] == "thin"
    )
    assert "auc" in thin["figures"] and "observed_expected" not in thin["figures"]
    assert "In the high band" in (tmp_path / "thin/report.html").read_text()

    figures = validated("age-sex", cdm, tmp_path / "curve", *early[2:])
    assert figures["outcome"]["horizon_years"] == 1 and figures["observed_expected"]["value"] > 0


def test_rates_are_the_true_ones_and_make_a_model(people, cdm, tmp_path):
    run("rates", "--data", cdm, *FROM_2015, "-o", tmp_path / "incidence.csv")
    table = pl.read_csv(tmp_path / "incidence.csv")
    cases = [
        person
        for person in people
        for record in person.records
        if person.is_at_risk
        and record.what == "dementia"
        and person.traits.age + 0.5 + (record.day - INDEX_DATE).days / 365.25 >= 65
    ]
    assert table["cases"].sum() == pytest.approx(len(cases), abs=1) and table["cases"].min() >= 10

    life_table = (ROOT / "training/recipes/rates/us_life_table_2019.csv").read_text()
    (tmp_path / "life_table.csv").write_text(life_table)
    (tmp_path / "ours.yaml").write_text(code_blocks("docs/models.md", "yaml")[0])
    run("train", tmp_path / "ours.yaml", "--data", cdm, *FROM_2015, "--keep-signs", "-o", tmp_path / "ours")
    assert covers(json.loads((tmp_path / "ours/validation.json").read_text())["observed_expected"], 1)


def test_time_at_risk_is_shared_among_the_bands_that_people_age_through():
    # From 68.5 to dementia at 71.5; from 66.5 to dementia at 67.5; and from 62.5 to death at 66.5.
    rows = [(68, 3.0, 1), (66, 1.0, 1), (62, 4.0, 2)] * 10
    women = pl.DataFrame(rows, ["age", "years", "status"], orient="row").with_columns(sex=pl.lit("female"))
    both = pl.concat([women, women.with_columns(sex=pl.lit("male"))])
    assert count_incidence(both).rows()[:2] == [
        ("female", "65-69", 250, 10, 40),
        ("female", "70+", 666.67, 10, 15),
    ]
    assert count_incidence(both, unobserved_years=0.5)["person_years"][0] == 30
    with pytest.raises(CohortError, match="too few male cases"):
        count_incidence(women)
