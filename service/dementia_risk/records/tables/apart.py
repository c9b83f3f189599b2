"""Loads a file in a process of its own, where a library that crashes or exhausts memory harms nothing else.

This file is also that process's program, and so imports nothing of the project's.
"""

import contextlib
import io
import json
import os
import subprocess
import sys

CAP_BYTES = 2**29
_MOST_SECONDS = 60


def run_apart(task: str, content: bytes, *, is_capped: bool) -> bytes | None:
    """The JSON that a task gives, or None if it fails or, when capped, runs out of memory or time.

    The task is `count_cells` for a workbook, or the name of one of pyreadstat's readers.
    """
    try:
        process = subprocess.run(
            [sys.executable, "-P", __file__, task, str(CAP_BYTES if is_capped else 0)],
            input=content,
            capture_output=True,
            timeout=_MOST_SECONDS if is_capped else None,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers count against the cap
        )
    except subprocess.TimeoutExpired:
        return None
    return None if process.returncode else process.stdout


def _count_cells(content: bytes) -> int:
    """The cells of all sheets, empty ones included. A damaged file has 0."""
    import fastexcel

    cells = 0
    with contextlib.suppress(fastexcel.FastExcelError):
        book = fastexcel.read_excel(content)
        for name in book.sheet_names:
            # Each sheet counts, whether or not another can be read.
            with contextlib.suppress(fastexcel.FastExcelError):
                sheet = book.load_sheet(name, header_row=None, dtypes="string")
                cells += sheet.width * sheet.height
    return cells


def _read_labelled(reader: str, content: bytes) -> list[dict[str, object]]:
    import pyreadstat

    columns, about = getattr(pyreadstat, reader)(io.BytesIO(content), output_format="dict")
    described = []
    for name, values in columns.items():
        labels = about.variable_value_labels.get(name, {})
        described.append(
            {
                "name": name,
                "label": about.column_names_to_labels.get(name) or "",
                "cells": list(map(_as_text, values)),
                "value_labels": {_as_text(code) or "": label for code, label in labels.items()},
            }
        )
    return described


def _as_text(value: object) -> str | None:
    if value is None or value == "" or value != value:  # NaN is the one value unequal to itself
        return None
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    return str(value).removesuffix(" 00:00:00")


def _main(task: str, cap_bytes: int) -> None:
    import resource

    # A core dump would put patients on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if cap_bytes:
        with contextlib.suppress(ValueError):  # a lower cap is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (cap_bytes, cap_bytes))
    content = sys.stdin.buffer.read()
    print(json.dumps(_count_cells(content) if task == "count_cells" else _read_labelled(task, content)))


if __name__ == "__main__":
    _main(sys.argv[1], int(sys.argv[2]))
