"""A file on disk or an upload, as bytes or as text."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import chardet
from isal import igzip, isal_zlib

from dementia_risk.errors import DataError

# Far above any real row: a million genotypes take a few megabytes.
LONGEST_LINE = 64 * 2**20
_BLOCK_BYTES = 2**20
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
CUT_OR_DAMAGED: Any = (OSError, EOFError, zlib.error, isal_zlib.error)  # isal's stubs mistype the last
# zipfile raises the last two for a password, an unknown version, a bad offset or a name that is not UTF-8.
DAMAGED_ZIP = (zipfile.BadZipFile, RuntimeError, ValueError)

# A small gzip can hold millions of each of these, and each takes far more memory than its one byte.
LONGEST_UPLOAD_LINE = 2 * 2**20
MOST_IN_UPLOAD = {
    "lines": 2_000_000,  # Excel may save all 1,048,576 of its rows, however few are filled
    "columns": 100_000,  # an expression array has some 55,000 probes
    "cells missing from short rows": 2_000_000,
    "brackets and commas": 4_000_000,
    "cells, empty ones included": 8_000_000,  # as many as the largest .xlsx holds
}


class TableTooLarge(DataError):
    """A table is past a stated limit."""


class Source(NamedTuple):
    """A path, or the bytes of an upload. Only an upload has limits."""

    content: Path | bytes
    # The most that the content may unpack to; a file on disk is read in pieces and needs no limit.
    most_bytes: int | None = None

    @property
    def name(self) -> str:
        """What error messages call it."""
        return str(self.content) if isinstance(self.content, Path) else "The uploaded file"

    def open(self) -> IO[bytes]:
        """The bytes, unpacked if gzipped."""
        with self._open_stored() as stored:
            is_gzip = stored.read(2) == b"\x1f\x8b"
        if is_gzip:
            stored_at = self.content if isinstance(self.content, Path) else self._open_stored()
            return cast(IO[bytes], igzip.open(stored_at))
        return self._open_stored()

    def _open_stored(self) -> IO[bytes]:
        return self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)

    def check_size(self, unpacked_bytes: int) -> None:
        """Refuse an upload that has unpacked to more than its limit."""
        if self.most_bytes is not None and unpacked_bytes > self.most_bytes:
            raise TableTooLarge(
                f"{self.name} unpacks to more than {self.most_bytes // 2**20} MB. "
                "Split it into smaller files."
            )

    def check_count(self, things: str, count: int) -> None:
        """Refuse an upload with too many of something that MOST_IN_UPLOAD lists."""
        if self.most_bytes is not None and count > MOST_IN_UPLOAD[things]:
            raise TableTooLarge(
                f"{self.name} has more than {MOST_IN_UPLOAD[things]:,} {things}. Split it into smaller files."
            )

    def encoding(self) -> str:
        """UTF-8, UTF-16 or Windows-1252, judged by the first block that is not plain ASCII."""
        with self.open() as stream:
            blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
            sample += stream.read(4)  # the rest of a character that the block cuts
        found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=2 * _BLOCK_BYTES)["encoding"]
        return "utf_8_sig" if found in (None, "ascii", "utf-8") else str(found)

    def open_text(self, encoding: str) -> IO[str]:
        """The unpacked content as text, with every line ending as a newline."""
        return io.TextIOWrapper(self.open(), encoding)

    def read_line(self, text: IO[str]) -> str:
        """The next line, or "" at the end. A line too long for any table is refused."""
        longest = LONGEST_LINE if self.most_bytes is None else LONGEST_UPLOAD_LINE
        line = text.readline(longest)
        if len(line) == longest:
            raise TableTooLarge(f"{self.name} has a line over {longest // 2**20} MB, so it is not a table.")
        return line
