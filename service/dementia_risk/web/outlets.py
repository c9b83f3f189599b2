"""Writes to standard output or standard error without ever waiting for their reader.

Making the descriptor non-blocking would also change it for the shell or supervisor that shares it. So under
`serve`, lines for a pipe, socket or terminal wait in a bounded queue, and only a thread waits for the reader.
"""

import io
import os
import select
import stat
import threading
import time
from collections import deque

from dementia_risk.web import limits, metrics

# Writing many lines at a time costs less than waking the thread for each.
_PAUSE_SECONDS = 0.05


class Outlet(io.TextIOBase):
    """One of the two log streams. Each line that cannot be written is dropped and counted."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: deque[bytes] | None = None

    def start(self) -> None:
        """Begins to queue lines. A forked process calls this again, and leaves its parent's lines behind."""
        if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            self._waiting = deque()
            threading.Thread(target=self._keep_writing, args=[self._waiting], daemon=True).start()

    def write(self, text: str) -> int:
        """Takes text, so that an outlet can stand in for `sys.stderr`."""
        self.send(text.encode(errors="backslashreplace"))
        return len(text)

    def send(self, lines: bytes) -> None:
        """Writes the lines, or queues them."""
        if self._waiting is None:
            self._write_now(lines)
        elif len(self._waiting) < limits.WAITING_LOG_LINES:
            self._waiting.append(lines)
        else:
            _count_as_lost(lines)

    def finish(self, deadline: float) -> None:
        """Before the process ends, gives the reader until a `time.monotonic()` to take what is queued."""
        while self._waiting and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
        _count_as_lost(b"".join(self._waiting or ()))

    def _keep_writing(self, waiting: deque[bytes]) -> None:
        while True:
            time.sleep(_PAUSE_SECONDS)
            while waiting:
                # A pipe never mixes another worker's bytes into a write of this size.
                lines, count = waiting[0], 1
                while count < len(waiting) and len(lines) + len(waiting[count]) <= select.PIPE_BUF:
                    lines += waiting[count]
                    count += 1
                self._write_now(lines)
                for _ in range(count):
                    waiting.popleft()

    def _write_now(self, lines: bytes) -> None:
        try:
            while lines:
                lines = lines[os.write(self._descriptor, lines) :]
        except OSError:  # a full disk or a closed pipe must not cost a clinician an answer
            _count_as_lost(lines)


def _count_as_lost(lines: bytes) -> None:
    metrics.LOST_LOG_LINES.inc(lines.count(b"\n"))


OUTPUT = Outlet(1)
ERRORS = Outlet(2)


def start() -> None:
    """From now on, this process never waits for the reader of either stream."""
    OUTPUT.start()
    ERRORS.start()


def finish() -> None:
    """Waits up to a second for the queued lines to be read."""
    deadline = time.monotonic() + 1
    OUTPUT.finish(deadline)
    ERRORS.finish(deadline)
