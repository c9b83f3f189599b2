"""What several benchmarks do to time a piece of work."""

import contextlib
import io
import time


def best_cpu_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@contextlib.contextmanager
def silenced():
    """A benchmark's output is its table, so a command run in its process must not add to it."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
