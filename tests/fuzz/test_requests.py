"""A damaged request gets an answer in strict JSON, and never a fault."""

import msgspec
from hypothesis import strategies as st

from dementia_risk.model.sequence.events import read_events
from tests.charts.fhir import AS_OF, bundle
from tests.fuzz.damage import damaged_json, damaged_tree, fuzz, refusals
from tests.fuzz.samples import CHART
from tests.sequence.support import event
from tests.web.patients import ASSESS, BATCH, HOOK, SCORE, THIN, chart, hook_call

DAYS = st.sampled_from([AS_OF, "last", "0001-01-01", "9999-12-31"])
FEEDBACK = {"card": "c", "outcome": "overridden", "overrideReason": {"reason": {"code": "known"}}}


def check(client, route, body):
    answer = client.post(route, data=body, content_type="application/json")
    assert answer.status_code in (200, 400, 412, 413, 422)
    msgspec.json.decode(answer.data)


@fuzz(100, damaged_json({"id": "a", "inputs": THIN}))
def test_one_record(client, body):
    check(client, SCORE, body)


@fuzz(60, damaged_json({"records": [{"id": 1, "inputs": THIN}, {"inputs": {"age": 70, "mmse": 20}}]}))
def test_batches(client, body):
    check(client, BATCH, body)


@fuzz(60, damaged_json({"inputs": {"mmse": 28, "smoking": "never"}, "bundle": bundle(*CHART)}), DAYS)
def test_inputs_with_a_chart(client, body, as_of):
    check(client, f"/v1/assess?as_of={as_of}", body)


@fuzz(60, damaged_json(bundle(*CHART)), DAYS)
def test_the_fhir_operation(client, body, as_of):
    check(client, f"{ASSESS}?complete=true&as_of={as_of}", body)


@fuzz(60, damaged_json(hook_call(chart())))
def test_hook_calls(client, body):
    check(client, HOOK, body)


@fuzz(30, damaged_json({"feedback": [FEEDBACK]}))
def test_card_feedback(client, body):
    check(client, f"{HOOK}/feedback", body)


@fuzz(
    60, damaged_tree([event(201826, "2017-03-01"), event(7, "2017-04-02", "drug", visit_date="2017-04-01")])
)
def test_events(events):
    with refusals():
        assert [len(column) for column in read_events(events)] == [len(events)] * 5
