"""Cuts an export's files into blocks of whole lines, and reads the blocks on every core."""

import gzip
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dementia_risk.errors import DataError
from dementia_risk.records.fhir.bundle_files import MOST_DOCUMENT_BYTES, check_size
from dementia_risk.records.tables.opening import opened

T = TypeVar("T")

BLOCK_BYTES = 2**22
# Below this many bytes, starting processes takes longer than it saves.
LEAST_BYTES_FOR_WORKERS = 2**23
# One process files what the workers find, and cannot keep up with more of them.
_MOST_WORKERS = 8

_read_in_worker: Callable[["Block"], Any]


class Block(NamedTuple):
    """Some whole lines of a file. `position` is the file's among those of the export."""

    file: Path
    position: int
    first_line: int
    start: int
    size: int
    # None where the file is not compressed, since a worker reads it sooner than a pipe would bring it.
    text: bytes | None

    def content(self) -> bytes:
        """The lines, as they stand in the unpacked file."""
        if self.text is not None:
            return self.text
        with opened(self.file) as stream:
            stream.seek(self.start)
            text = stream.read(self.size)
        if len(text) < self.size:
            raise DataError(f"{self.file.name} changed while it was read. Wait for its download to finish.")
        return text


def blocks_of(files: Iterable[Path]) -> Iterator[Block]:
    """The blocks of each file in turn. An empty file has none."""
    for position, file in enumerate(files):
        line, start = 1, 0
        with opened(file) as stream:
            is_packed = isinstance(stream, gzip.GzipFile)
            while text := stream.read(BLOCK_BYTES):
                rest = stream.readline(MOST_DOCUMENT_BYTES)
                check_size(rest, file)
                size = len(text) + len(rest)
                yield Block(file, position, line, start, size, text + rest if is_packed else None)
                # numpy counts several times as fast as bytes.count.
                line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) + rest.count(b"\n")
                start += size


def read_blocks(read: Callable[[Block], T], blocks: Iterator[Block]) -> Iterator[T]:
    """What `read` makes of each block, in their order. Only a few blocks are in memory at once."""
    done_bytes, workers = 0, _worker_count()
    # The first blocks are read here, so the workers inherit what those taught of the export's codes.
    for block in blocks:
        if workers > 1 and done_bytes + block.size > LEAST_BYTES_FOR_WORKERS:
            yield from _read_in_workers(read, chain([block], blocks), workers)
            return
        done_bytes += block.size
        yield read(block)


def _worker_count() -> int:
    """Workers are forked, so that they need not load the code sets again. Only Linux does that safely."""
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def _read_in_workers(read: Callable[[Block], T], blocks: Iterator[Block], workers: int) -> Iterator[T]:
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (read,))
    except (OSError, NotImplementedError):
        # A pool needs semaphores, which a container without /dev/shm lacks.
        yield from map(read, blocks)
        return
    try:
        waiting: deque[Future[T]] = deque()
        for block in blocks:
            waiting.append(pool.submit(_work, block))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise DataError(
            "A process that was reading the export was stopped, perhaps for want of memory. Run it again "
            "with more memory, or on fewer cores."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(read: Callable[[Block], Any]) -> None:
    global _read_in_worker
    _read_in_worker = read
    # The parent alone answers Ctrl-C, and a worker must not run the parent's clean-up when it is stopped.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for ever, with patients in its memory."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(block: Block) -> Any:
    return _read_in_worker(block)
