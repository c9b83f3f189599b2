"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dementia_risk.errors import DataError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """`path` changes only when the block ends well, whether an error, a kill or a full disk intervenes."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise DataError(f"{path} is not an ordinary file. Give the name of a file to write.")
    partial = target.with_name(f".dementia-risk-{secrets.token_hex(8)}.part")
    try:
        nameless = _open_nameless(target.parent)
        with nameless or partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:
                # Only with a directory descriptor does Python follow the link to the open file.
                os.link(f"/proc/self/fd/{stream.fileno()}", partial, src_dir_fd=stream.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise DataError(
            f"{path} was not written: {error.strerror or error}. Check that its folder exists, is writable "
            "and has room, and that no other program has the file open."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _open_nameless(folder: Path) -> BinaryIO | None:
    """Where the system allows it, a file with no name yet: a kill then leaves no patient data behind."""
    with suppress(OSError):
        if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None
