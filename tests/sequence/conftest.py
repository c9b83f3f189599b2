import pytest

import dementia_risk
from dementia_training.sequence.simulated import simulate, write_tables
from dementia_training.training import train
from tests.sequence.support import SMALL_LSTM, recipe


@pytest.fixture(scope="session")
def tables():
    return simulate(4000)


@pytest.fixture(scope="session")
def folder(tables, tmp_path_factory):
    return write_tables(tables, tmp_path_factory.mktemp("omop") / "cdm")


@pytest.fixture(scope="session")
def trained(folder, tmp_path_factory):
    pytest.importorskip("torch", reason="needs the sequence extra")
    return train(recipe(learners=["lasso", "boosting", SMALL_LSTM]), folder, tmp_path_factory.mktemp("lstm"))


@pytest.fixture(scope="session")
def model(trained):
    return dementia_risk.load(trained.folder)
