import io

import polars as pl

from dementia_risk.batch.screening import answers_for, scored_rows
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.outputs.table_files import write_csv
from tests.charts.fhir import models


def csv_bytes(scored):
    stream = io.BytesIO()
    write_csv([scored], stream)
    return stream.getvalue()


def score_file(path):
    """A table on disk, scored by `thin` and written out."""
    thin = models()["thin"]
    batches = TablePopulation(path, [thin.checks], {}).batches()
    scored = pl.concat(scored_rows([thin], batch, answers_for([thin], batch)) for batch in batches)
    csv_bytes(scored)
    return scored
