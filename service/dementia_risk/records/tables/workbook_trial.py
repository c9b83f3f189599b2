"""Opens an uploaded workbook in a process of its own, under a memory cap, to learn its size.

The size of an .xls, .xlsb or .ods shows only once it is loaded, and 600 bytes can ask for gigabytes.
This file is that process's program, and so imports nothing of the project's.
"""

import contextlib
import subprocess
import sys

CAP_BYTES = 2**29
_MOST_SECONDS = 60


def count_cells(content: bytes) -> int | None:
    """The cells of all sheets, empty ones included, or None if they do not fit. A damaged file has 0."""
    try:
        trial = subprocess.run(
            [sys.executable, "-P", __file__], input=content, capture_output=True, timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None
    return None if trial.returncode else int(trial.stdout)


def _load() -> int:
    import resource

    import fastexcel

    # A core dump would put patients on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower cap is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    cells = 0
    with contextlib.suppress(fastexcel.FastExcelError):
        book = fastexcel.read_excel(sys.stdin.buffer.read())
        for name in book.sheet_names:
            # Each sheet counts, whether or not another can be read.
            with contextlib.suppress(fastexcel.FastExcelError):
                sheet = book.load_sheet(name, header_row=None, dtypes="string")
                cells += sheet.width * sheet.height
    return cells


if __name__ == "__main__":
    print(_load())
