"""Writes a run's two files."""

from pathlib import Path

import msgspec

from dementia_training.report.run import Run

VALIDATION_FILE = "validation.json"


def write_report(run: Run, folder: Path) -> None:
    metrics = (
        run.evaluation.metrics if run.evaluation else run.manifest.validation.metrics if run.manifest else {}
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / VALIDATION_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(metrics)))
