import pytest

from dementia_risk import load
from dementia_risk.model.catalog import open_models
from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings
from tests.web.server import serve


@pytest.fixture(scope="session")
def models():
    return {name: load(name) for name in open_models()}


@pytest.fixture
def client_with(models, tmp_path):
    """Makes Flask's test client for a service with the given settings."""
    return lambda **settings: create_app(models, Settings(**settings), tmp_path).test_client()


@pytest.fixture
def client(client_with):
    return client_with()


@pytest.fixture(scope="session")
def server():
    """A real server with one worker and otherwise default settings, for tests that leave it as it was."""
    with serve() as running:
        yield running
