"""Tries Parquet files in a process of their own, since a damaged page can make polars abort whoever reads it.

This file is also that process's program, and so imports nothing of the project's.
"""

import contextlib
import json
import subprocess
import sys
import weakref
from collections.abc import Collection
from pathlib import Path


class ParquetCheck:
    """One process serves any number of files, and ends when this object does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._sound: set[str] = set()

    def is_sound(self, file: Path, columns: Collection[str] = ()) -> bool:
        """Whether polars can read these columns, which are named in lower case. By default it tries all."""
        request = json.dumps([str(file.absolute()), sorted(columns)]) + "\n"
        if request in self._sound:
            return True
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a trace may quote a patient's cell
            )
            weakref.finalize(self, _end, self._process)
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(request.encode())
        if not self._process.stdout.readline():
            self._process = None
            return False
        self._sound.add(request)
        return True


def _end(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.kill()


def _main() -> None:
    """Prints a line for each file that could be read. Any other file ends the process."""
    import resource

    import polars as pl

    # A core dump would put patients on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for request in sys.stdin:
        file, columns = json.loads(request)
        scan = pl.scan_parquet(file, glob=False)
        rows = scan.select(pl.len()).collect().item()
        if headers := [header for header in scan.collect_schema() if header.strip().lower() in columns]:
            scan = scan.select(pl.selectors.by_name(headers))
        # After a panic, polars ends the batches early and raises nothing.
        if sum(batch.height for batch in scan.collect_batches()) != rows:
            return
        print(flush=True)


if __name__ == "__main__":
    _main()
