import polars as pl
from dementia_risk.batch.upload import csv_bytes
from dementia_risk.model.table_scoring import score_checked

from dementia_risk.batch.table_population import TablePopulation
from tests.charts.fhir import models


def score_file(path):
    """A table on disk, scored by `thin` and written out."""
    thin = models()["thin"]
    scored = pl.concat(
        score_checked(thin, batch.checked(thin)).insert_column(0, batch.ids)
        for batch in TablePopulation(path, [thin], {}).batches()
    )
    csv_bytes(scored)
    return scored
