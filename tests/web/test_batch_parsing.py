"""A batch's quicker parser gives exactly what the careful one does."""

import pytest

from dementia_risk.web import bodies
from dementia_risk.web.problems import Problem
from dementia_risk.web.routes.records import parse_batch

RECORDS = [
    '{"id": 1, "inputs": {"age": 70, "bmi": 21.5, "sex": "male", "stroke": null}}',
    '{"inputs": {"age": 70, "age": 71}}',
    '{"inputs": {"age": 70, "\\u0061ge": 71}}',
    '{"inputs": {"age": 70}, "inputs": {"age": 71}}',
    '{"id": 1, "id": 2, "inputs": {}}',
    '{"id": "urn:a", "inputs": {"age": 70}}',
    '{"id": "\\ud800", "inputs": {"age": 70}}',
    '{"inputs": {"events": [{"code": "a", "code": "b"}]}}',
    '{"inputs": {"age": NaN, "bmi": 1e999}}',
    '{"inputs": {"age": -0, "bmi": -0.0, "mmse": 1E1, "moca": 123456789012345678901234567890}}',
    '{"inputs": [1]}, {"inputs": {"age": 70, "age": 71}}',
    '{"inputs": "a"}, {"inputs": {"age": 70, "age": 71}}',
    '{"id": 1}',
    "[]",
    "",
]


def spelled(value):
    if isinstance(value, dict):
        return type(value), [(key, spelled(member)) for key, member in value.items()]
    return list(map(spelled, value)) if isinstance(value, list) else repr(value)


@pytest.mark.parametrize(
    "text",
    [
        *(f'{{"records": [{records}]}}' for records in RECORDS),
        '{"records": [], "records": []}',
        '{"records": {"inputs": 1}}',
        '\ufeff{"records": []}',
        "[]",
        "null",
    ],
)
def test_both_parsers_agree(text):
    assert spelled(parse_batch(text.encode())) == spelled(bodies.parse(text.encode()))


@pytest.mark.parametrize("body", [b"", b'{"records": [', b'{"records": [{"id": "\xff", "inputs": {}}]}'])
def test_what_is_not_json_is_refused(body):
    with pytest.raises(Problem, match="not JSON"):
        parse_batch(body)
