"""A small simulated clinic list, and ways to save it."""

import csv
import io

import polars as pl
import xlsxwriter

from dementia_risk.assessment.results import results_of
from dementia_risk.outputs.scored_table import scored_table

FLAGS = ["diabetes", "depression", "stroke_or_tia", "atrial_fibrillation", "alcohol_problem", "aspirin"]
HEADER = ["id", "name", "age", "sex", "bmi", *FLAGS, "antihypertensives", "smoking", "mmse"]
Y, N = True, False
ROWS = [
    ["007", "Zoë O'Neil", 72.5, "female", 27.25, Y, N, N, N, N, Y, Y, "never", 28],
    ["9007199254740993", "Bob Ray", 66, "male", 31.125, N, Y, N, N, N, N, Y, "current", None],
    ["1.250", "Cy Müller", 78, "male", 22.4, N, N, Y, Y, N, Y, N, "former", 22],
    ["-42", "Di Prima", 61, "female", 24, N, N, N, N, Y, N, N, None, 29],
]
IDS = [row[0] for row in ROWS]
RECORDS = [dict(zip(HEADER[2:], row[2:], strict=True)) for row in ROWS]


def as_text(rows=None, *, spell=str, **dialect):
    text = io.StringIO()
    rows = [HEADER, *ROWS] if rows is None else rows
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(
        [*row[:1], *(spell("" if cell is None else cell) for cell in row[1:])] for row in rows
    )
    return text.getvalue()


def as_workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def scored_upload(upload):
    """An upload's scored file, as a frame."""
    return pl.concat(scored_table(answers).insert_column(0, ids) for ids, answers in upload.answers())


def results_of_upload(upload):
    return [result for _, answers in upload.answers() for result in results_of(answers)]
