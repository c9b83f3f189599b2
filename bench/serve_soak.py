"""Does memory stay flat? Run from the repository root: python -m bench.serve_soak [--requests 1000000]"""

import argparse

from bench.serve_load import cpu_seconds, load, total_mb
from tests.web.patients import SCORE, THIN
from tests.web.server import serve

MOST_GROWTH_MB = 5
WARM_CPU_SECONDS = 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    wanted = parser.parse_args().requests
    with serve(workers=2) as server:
        readings, sent = [], 0
        # One worker may accept all of a load's connections, so the first reading waits until each has worked.
        while min(map(cpu_seconds, server.workers)) < WARM_CPU_SECONDS:
            sent += load(server.url + SCORE, [{"inputs": THIN}], 1, 64).requests
        while sent < wanted:
            sent += load(server.url + SCORE, [{"inputs": THIN}], 5, 64).requests
            # The heap alone: the share of mapped libraries moves as other programs come and go.
            readings.append((sent, total_mb(server.process.pid, "Pss_Anon")))
    first = readings[0][1]
    print("| Requests | Heap MB | Times the first |\n| ---: | ---: | ---: |")
    for sent, megabytes in (readings[0], readings[len(readings) // 2], readings[-1]):
        print(f"| {sent:,} | {megabytes:.1f} | {megabytes / first:.3f} |")
    assert readings[-1][1] - first < MOST_GROWTH_MB, "memory grew"


if __name__ == "__main__":
    main()
