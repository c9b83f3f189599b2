"""Sends lists to the service as a client would."""

import io
import json
import re

import xlsxwriter

MATCH = "/v1/tables/match"
ASSESS_LIST = "/v1/tables/assess"
MMSE_BATCH = "/v1/models/paquid-mmse-5y/batch"
JSON = "application/json"
FLAG = re.compile(r"(?<![\w-])--[a-z]")
LIST = b"id,age,sex,mmse,ward\n007,72,F,29,A\n008,81,M,2o,B\n009,700,F,28,C\n"


def send(client, route, content=LIST, *, accept=JSON, columns=None, corrections=None, **query):
    form = {"file": (io.BytesIO(content), "list")}
    if columns is not None:
        form["columns"] = columns
    if corrections is not None:
        form["corrections"] = json.dumps(corrections)
    return client.post(route, data=form, query_string=query, headers={"Accept": accept})


def workbook(sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
    return stream.getvalue()
