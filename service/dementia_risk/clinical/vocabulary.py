"""The inputs that models share, so that one name means one thing everywhere."""

from functools import cache
from pathlib import Path

import msgspec
import yaml

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.inputs import Input


@cache
def vocabulary() -> dict[str, Input]:
    """The entries of vocabulary.yaml and the cognitive tests, by name."""
    entries = yaml.safe_load(Path(__file__).with_name("vocabulary.yaml").read_bytes())
    shared = {name: msgspec.convert({"name": name, **entry}, Input) for name, entry in entries.items()}
    return shared | {name: test.as_input() for name, test in cognitive_tests().items()}
