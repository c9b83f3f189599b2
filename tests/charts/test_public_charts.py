"""The public FHIR and OMOP sets, against their own documentation and against each other."""

import csv
import gzip
import json
import re
from datetime import date

import polars as pl
import pytest

from dementia_risk.assessment.answers import Answers
from dementia_risk.errors import DataError
from dementia_risk.outputs.scored_table import scored_table
from dementia_risk.records.assessment import assess
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.omop.timelines import omop_batch
from dementia_risk.records.populations import open_population
from tests.charts.fhir import AS_OF, models, patient, results_in, values


def lines(file):
    with gzip.open(file) as stream:
        return [json.loads(line) for line in stream]


def only_batch(folder, as_of):
    [batch] = open_population(folder, as_of).batches()
    return batch


def test_thin_scores_each_eligible_synthea_patient_from_the_chart_alone(shared):
    folder = shared / "data/fhir/synthea-fhir-r4"
    scored = 0
    for row in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        text = gzip.decompress((folder / row["file"]).read_bytes())
        [answer] = assess([models()["thin"]], read_chart([text], complete=True), AS_OF).results
        age = int((AS_OF - date.fromisoformat(row["birth_date"])).days / 365.25)
        is_eligible = 60 <= age <= 79 and row["deceased"] == "0" and not row["alzheimer_onset"]
        assert answer["status"] == ("scored" if is_eligible else "ineligible")
        if is_eligible:
            resources = [entry["resource"] for entry in json.loads(text)["entry"]]
            bmis = [
                r for r in resources if r["resourceType"] == "Observation" and "39156-5" in str(r["code"])
            ]
            bmi = max(bmis, key=lambda each: each["effectiveDateTime"])["valueQuantity"]["value"]
            assert values(answer).items() >= {"age": age, "sex": row["gender"], "bmi": bmi}.items()
            assert answer["probability"] == models()["thin"].score(values(answer))["probability"]
            scored += 1
    assert scored == 3


def test_each_hl7_example_gives_a_result_or_a_reason(shared):
    found = {}
    for file in (shared / "data/fhir/hl7-r4-examples").glob("*.json"):
        text = file.read_bytes()
        documents = [text] if file.name.startswith("patient") else [text, patient(id="example")]
        for answer in assess(models().values(), read_chart(documents), "last").results:
            assert answer.get("errors") or answer["model"]["id"] == "age-sex"
            found.setdefault(file.stem, {}).update(values(answer))
    assert found["observation-example-bmi"]["bmi"] == 16.2
    assert found["observation-example-bloodpressure"]["systolic_bp"] == 107
    assert "systolic_bp" not in found["observation-example-bloodpressure-cancel"]
    assert found["condition-example-stroke"]["stroke_or_tia"] is True


def test_the_sandbox_prefetches(shared):
    def thin(name):
        request = json.loads(
            gzip.decompress((shared / f"data/fhir/cds-hooks/sandbox-requests/{name}.json.gz").read_bytes())
        )
        timeline = read_chart(
            filter(None, request.get("prefetch", {}).values()), request["context"]["patientId"]
        )
        return assess([models()["thin"]], timeline, AS_OF).results[0]

    assert thin("has-alzheimers")["errors"][0]["input"] == "dementia"
    assert thin("no-dementia")["status"] == "scored"
    truncated = thin("truncated-search")
    assert truncated["status"] == "insufficient_data" and "stopped short" in truncated["errors"][0]["message"]
    with pytest.raises(DataError, match="Patient"):
        thin("no-prefetch")


@pytest.mark.parametrize(
    ("folder", "count"),
    [
        ("fhir/synthea-fhir-r4", 12),
        ("fhir/bulk-fhir-synthea", 13),
        ("fhir/mimic-iv-demo-fhir", 100),
        ("omop/omop-mimic-iv-demo", 100),
        ("omop/omop-synpuf-1k", 1000),
        ("omop/omop-synthea27nj/Synthea27Nj_5.4.zip", 28),
    ],
)
def test_everyone_gets_a_number_or_a_reason_alike_in_tables_and_results(shared, folder, count):
    batch = only_batch(shared / "data" / folder, "last")
    assert len(set(batch.ids)) == count
    for model in (models()["thin"], models()["paquid-mmse-5y"]):
        table = scored_table(Answers(model, batch.checked(model.checks)))
        for row, answer in zip(table.iter_rows(named=True), results_in(batch, model), strict=True):
            assert (row["status"], row["probability"]) == (answer["status"], answer.get("probability"))
            assert (row["advice"] or "") == " ".join(answer["advice"])
            assert bool(row["reason"]) == bool(answer.get("errors")) == (row["probability"] is None)


def count_with(batch, code_set):
    return sum(code_set in timeline.events for timeline in batch.timelines)


def test_counts_match_each_sets_own_description(shared):
    for folder in ("fhir/mimic-iv-demo-fhir", "omop/omop-mimic-iv-demo"):
        assert count_with(only_batch(shared / "data" / folder, "last"), "dementia") == 7
    assert count_with(only_batch(shared / "data/omop/omop-synthea27nj", "last"), "dementia") == 1
    claims = only_batch(shared / "data/omop/omop-synpuf-1k", "last")
    assert count_with(claims, "dementia_drugs") == 100
    assert sum(timeline.death is not None for timeline in claims.timelines) == 52


def test_mimic_gets_the_same_inputs_from_fhir_and_omop(shared, tmp_path):
    """The releases differ, so each is cut down to the admissions, diagnoses and products that both hold."""
    fhir, omop = shared / "data/fhir/mimic-iv-demo-fhir", shared / "data/omop/omop-mimic-iv-demo"
    tables = {
        name: pl.read_csv(omop / f"{name}.csv.gz", infer_schema=False)
        for name in ("person", "visit_occurrence", "condition_occurrence", "drug_exposure")
    }
    patients, stays, drugs = (
        lines(fhir / f"Mimic{n}.ndjson.gz") for n in ("Patient", "Encounter", "Medication")
    )
    by_number = dict(tables["person"].select("person_source_value", "person_id").rows())
    person_of = {each["id"]: by_number[each["identifier"][0]["value"]] for each in patients}
    admission = {each["id"]: each["identifier"][0]["value"] for each in stays}
    visits = dict(tables["visit_occurrence"].select("visit_occurrence_id", "visit_source_value").rows())
    product = {each["id"]: each["code"]["coding"][0]["code"] for each in drugs}
    names = {
        product[d["id"]]: i["value"] for d in drugs for i in d["identifier"] if i["system"].endswith("name")
    }

    def linked(resource, field):
        return resource.get(field, {}).get("reference", "").rpartition("/")[2]

    # A fact is an admission and a source code.
    resources = [
        ((admission.get(linked(each, "encounter")), each["code"]["coding"][0]["code"]), each)
        for each in lines(fhir / "MimicCondition.ndjson.gz")
    ] + [
        ((admission.get(linked(each, "encounter")), product.get(linked(each, "medicationReference"))), each)
        for each in lines(fhir / "MimicMedicationRequest.ndjson.gz")
    ]
    facts = {
        table: [
            (visits.get(visit, "").rpartition("|")[2], (source or "").strip())
            for visit, source in tables[table].select("visit_occurrence_id", f"{prefix}_source_value").rows()
        ]
        for table, prefix in (("condition_occurrence", "condition"), ("drug_exposure", "drug"))
    }
    common = {fact for fact, _ in resources} & {fact for each in facts.values() for fact in each}
    assert len(common) > 8000
    for table, each in facts.items():
        tables[table] = tables[table].filter(pl.Series([fact in common for fact in each]))
    kept = [*patients, *stays, *drugs, *(each for fact, each in resources if fact in common)]
    # The OMOP release knows fewer deaths.
    text = re.sub(r'"deceasedDateTime"', '"unread"', "\n".join(map(json.dumps, kept)))
    (tmp_path / "export.ndjson").write_text(text)
    # The OMOP set comes without its vocabulary, so the products are named as the hospital names them.
    sources = tables["drug_exposure"].select("drug_source_concept_id", "drug_source_value").unique().rows()
    tables["concept"] = pl.DataFrame(
        [(concept, names[code], "NDC", code) for concept, code in sources],
        ["concept_id", "concept_name", "vocabulary_id", "concept_code"],
        orient="row",
    )

    from_omop = {timeline.id: timeline for timeline in omop_batch(tables, "last").timelines}
    compared = present = 0
    for timeline in only_batch(tmp_path, "last").timelines:
        day = date.fromisoformat(timeline.last)
        pair = ChartBatch([timeline, from_omop[person_of[timeline.id]]], day)
        for model in ("thin", "ukbdrs"):
            ours, theirs = map(values, results_in(pair, models()[model]))
            # OMOP has only the year of birth.
            assert abs(ours.pop("age") - theirs.pop("age")) <= 1
            assert ours == theirs
            compared += len(ours)
            present += sum(each is True for each in ours.values())
    assert compared > 1500 and present > 300
