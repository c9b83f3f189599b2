"""An export reads the same wherever its blocks end, and on any number of cores."""

import gzip
import json
import os

import pytest

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import export_blocks
from dementia_risk.records.fhir.bulk_export import BulkExport
from dementia_risk.records.fhir.observation_events import ObservationReader
from tests.charts import simulated
from tests.charts.fhir import AS_OF

SUBJECT = {"reference": "Patient/odd"}
PULSE = {"coding": [{"system": "urn:local", "code": "pulse"}], "text": "Pulse"}


def pulse(**fields):
    number = {"status": "final", "code": PULSE, "valueQuantity": {"value": 60}}
    return {"resourceType": "Observation", "subject": SUBJECT, **number, **fields}


def odd_records():
    """Records whose reading depends on those before them, twice over."""
    for year in (2018, 2019):
        yield {"resourceType": "Condition", "subject": SUBJECT, "onsetDateTime": [year]}
        yield {
            "resourceType": "Condition",
            "subject": SUBJECT,
            "code": {"text": "Stroke"},
            "modifierExtension": [{}],
        }
        stay = {"class": {"code": "IMP"}, "period": {"start": f"{year}-01-01", "end": f"{year}-01-05"}}
        yield {"resourceType": "Encounter", "subject": SUBJECT, **stay}
        yield {"resourceType": "Medication", "id": "m", "code": {"text": "aspirin" if year == 2019 else "x"}}
        yield {
            "resourceType": "MedicationRequest",
            "subject": SUBJECT,
            "medicationReference": {"reference": "Medication/m"},
        }
        yield {"resourceType": "Patient", "id": f"malformed{year}", "gender": [year]}
        yield pulse(id="versions", meta={"versionId": str(year)}, effectiveDateTime=f"{year}-03-01")
        yield pulse(effectivePeriod={"start": f"{year}-04-01", "end": "2030-01-01"})
        yield pulse(effectiveDateTime=f"{year}-05-01", note=[{"text": "Seems forgetful."}])
    yield {"resourceType": "Patient", "id": "odd", "birthDate": "1940-01-01"}


@pytest.fixture
def files(tmp_path):
    simulated.write_export(tmp_path, simulated.people(8).values())
    lines = "\n\n".join(map(json.dumps, odd_records()))
    (tmp_path / "Odd.ndjson.gz").write_bytes(gzip.compress(lines.encode()))
    return sorted(tmp_path.glob("*.ndjson*"))


def use_small_blocks(monkeypatch, workers):
    monkeypatch.setattr(export_blocks, "BLOCK_BYTES", 100)
    monkeypatch.setattr(export_blocks, "LEAST_BYTES_FOR_WORKERS", 0)
    monkeypatch.setattr(export_blocks, "_worker_count", lambda: workers)


def read(files, keep_codes=False, index_date=None):
    export = BulkExport(files)
    return list(export.timelines(keep_codes, index_date)), list(export.unmapped.items()), export.notes


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("options", [{}, {"keep_codes": True}, {"index_date": AS_OF.replace(year=2019)}])
def test_blocks_and_workers_change_nothing(files, monkeypatch, workers, options):
    whole = read(files, **options)
    use_small_blocks(monkeypatch, workers)
    assert read(files, **options) == whole


@pytest.mark.parametrize("index_date", [None, AS_OF.replace(year=2019)])
def test_passing_over_bare_numbers_changes_nothing(files, monkeypatch, index_date):
    quickly = read(files, index_date=index_date)
    monkeypatch.setattr(ObservationReader, "pass_over", lambda self, observation: False)
    assert read(files, index_date=index_date) == quickly


def test_a_worker_names_the_first_broken_line(tmp_path, monkeypatch):
    file = tmp_path / "Observation.ndjson"
    file.write_text((f"{json.dumps(pulse())}\n\n" * 20 + "{\n") * 2)
    use_small_blocks(monkeypatch, 2)
    with pytest.raises(DataError, match=r"Observation\.ndjson, line 41 is not a whole JSON object"):
        read([file])


def test_a_worker_that_dies_is_reported(files, monkeypatch):
    use_small_blocks(monkeypatch, 2)
    with pytest.raises(DataError, match="was stopped"):
        list(export_blocks.read_blocks(lambda block: os._exit(1), export_blocks.blocks_of(files)))


def test_an_export_is_read_where_no_pool_can_be_made(files, monkeypatch):
    def no_semaphores(*arguments):
        raise OSError("Function not implemented")

    whole = read(files)
    use_small_blocks(monkeypatch, 2)
    monkeypatch.setattr(export_blocks, "ProcessPoolExecutor", no_semaphores)
    assert read(files) == whole
