import pytest

from dementia_training.simulated_charts.omop import write_omop
from dementia_training.simulated_charts.people import simulate
from tests.local_evidence.support import FROM_2015, validated


@pytest.fixture(scope="session")
def people():
    return simulate(4000, seed=3)


@pytest.fixture(scope="session")
def cdm(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cdm")
    write_omop(people, folder)
    return folder


@pytest.fixture(scope="session")
def checked(cdm, tmp_path_factory):
    """The figures of `thin` on the OMOP files."""
    return validated("thin", cdm, tmp_path_factory.mktemp("checked"), *FROM_2015)
