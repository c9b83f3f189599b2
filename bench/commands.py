"""Each command from start to finish on a small job, where start-up is most of the time."""

import statistics
import tempfile
import time
from pathlib import Path

from dementia_training.simulation import simulate_cohort
from tests.documentation import code_blocks, run_shell

ROUNDS = 3
DATA = "--data cohort.csv --recipe clinic.yaml"
COMMANDS = {
    "`--help`": "--help",
    "`models`": "models",
    "`score`, 4,000 rows": "score paquid-mmse-5y cohort.csv -o scored.csv",
    "`train`, the tutorial": "train clinic.yaml --data cohort.csv -o model",
    "`validate`": f"validate paquid-mmse-5y {DATA} -o validated",
    "`recalibrate`": f"recalibrate paquid-mmse-5y {DATA} -o recalibrated",
    "`compare`, two entries": f"compare clinic.yaml paquid-mmse-5y {DATA} -o compared",
}


def main():
    print("| Command | Seconds |\n| --- | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        simulate_cohort().write_csv(Path(folder, "cohort.csv"))
        Path(folder, "clinic.yaml").write_text(code_blocks("docs/training.md", "yaml")[0])
        for name, arguments in COMMANDS.items():
            seconds = []
            for _ in range(ROUNDS):
                start = time.perf_counter()
                run_shell(f"dementia-risk {arguments}", folder)
                seconds.append(time.perf_counter() - start)
            print(f"| {name} | {statistics.median(seconds):.2f} |")


if __name__ == "__main__":
    main()
