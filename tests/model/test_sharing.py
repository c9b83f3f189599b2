"""One loaded model serves many patients, on many threads. None may get a part of another's answer."""

import copy
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dementia_risk import load
from tests.web.patients import THIN

PATIENTS = [THIN | {"age": 60 + step / 20, "depression": step % 2 == 0} for step in range(380)]


def test_threads_get_their_own_patients_results():
    model = load("thin")
    expected = list(map(model.score, PATIENTS))
    assert len({result["probability"] for result in expected}) == len(PATIENTS)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(model.score, PATIENTS * 10)) == expected * 10
    finally:
        sys.setswitchinterval(usual)


def test_a_patient_alone_gets_what_they_get_in_a_batch():
    model = load("thin")
    for patient, in_batch in zip(PATIENTS, model.score_many(PATIENTS), strict=True):
        alone = model.score(patient)
        # Several contributions are 0, so this checks the order of ties too.
        assert alone.pop("contributions") == [pytest.approx(part) for part in in_batch.pop("contributions")]
        assert alone == in_batch | {key: pytest.approx(in_batch[key]) for key in ("probability", "score")}


@pytest.mark.parametrize("age", [80, 40])
def test_changing_a_result_changes_no_later_one(age):
    def empty(value):
        if isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                empty(member)
            value.clear()

    model, patient = load("paquid-mmse-5y"), {"age": age, "mmse": 22}
    first = model.score(patient)
    kept = copy.deepcopy(first)
    empty(first)
    assert model.score(patient) == kept
