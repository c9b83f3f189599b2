import pytest

from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings
from tests.charts.fhir import models


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """It lists no FHIR server and no token issuer, so it fetches nothing, whatever it is sent."""
    return create_app(models(), Settings(), tmp_path_factory.mktemp("metrics")).test_client()
