"""Each command from start to finish on a small job, where start-up is much of the time, and on a larger."""

import statistics
import tempfile
import time
from pathlib import Path

from dementia_training.simulation import simulate_cohort
from tests.documentation import code_blocks, run_shell

ROUNDS = 3
PEOPLE = (4_000, 40_000)
DATA = "--data cohort.csv --recipe clinic.yaml"
COMMANDS = {
    "`--help`": "--help",
    "`models`": "models",
    "`score`": "score paquid-mmse-5y cohort.csv -o scored.csv",
    "`train`, the tutorial": "train clinic.yaml --data cohort.csv -o model",
    "`validate`": f"validate paquid-mmse-5y {DATA} -o validated",
    "`recalibrate`": f"recalibrate paquid-mmse-5y {DATA} -o recalibrated",
    "`compare`, two entries": f"compare clinic.yaml paquid-mmse-5y {DATA} -o compared",
}


def median_seconds(arguments, folder):
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run_shell(f"dementia-risk {arguments}", folder)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main():
    cells = {name: [] for name in COMMANDS}
    for people in PEOPLE:
        with tempfile.TemporaryDirectory() as folder:
            simulate_cohort(people).write_csv(Path(folder, "cohort.csv"))
            Path(folder, "clinic.yaml").write_text(code_blocks("docs/training.md", "yaml")[0])
            for name, arguments in COMMANDS.items():
                cells[name].append(f"{median_seconds(arguments, folder):.2f}")
    print(f"| Seconds | {' | '.join(f'{people:,} people' for people in PEOPLE)} |\n| --- | ---: | ---: |")
    for name, own in cells.items():
        print(f"| {name} | {' | '.join(own)} |")


if __name__ == "__main__":
    main()
