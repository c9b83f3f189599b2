"""Reads files under a memory cap, and prints each refusal: python -m tests.fuzz.capped READER MB FILE..."""

import os
import resource
import sys
from pathlib import Path

import dementia_risk
from dementia_risk.batch.upload import Upload
from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.populations import open_population
from dementia_risk.records.tables import read_table
from dementia_risk.web import limits


def upload(path):
    Upload(path.read_bytes(), dementia_risk.load("paquid-mmse-5y"), most_rows=limits.BATCH_RECORDS)


def charts(path):
    for batch in open_population(path, "last").batches():
        raise DataError(batch.timelines[0].error)


if __name__ == "__main__":
    reader, megabytes, *files = sys.argv[1:]
    read_table(b"age\n70\n")  # starts polars' threads, whose stacks are no part of the reading
    held = int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    cap = held + int(megabytes) * limits.MB
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    read = {"upload": upload, "charts": charts, "table": read_table, "genotypes": open_genotypes}[reader]
    for file in files:
        try:
            read(Path(file))
        except DataError as error:
            print(error)
