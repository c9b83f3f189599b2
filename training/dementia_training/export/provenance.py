"""provenance.json: the recipe, the data's digest and the software behind each step that made a model.

It is no part of the manifest, so the same model keeps its version when a library is upgraded.
"""

import hashlib
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import msgspec
import numpy as np

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.errors import ModelError
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.table_ids import find_id
from dementia_training.cohort import Cohort
from dementia_training.cohort.charts import Charts
from dementia_training.recipe import Recipe

PROVENANCE_FILE = "provenance.json"
LIBRARIES = (
    "dementia-risk",
    "numpy",
    "scipy",
    "polars",
    "scikit-learn",
    "xgboost",
    "lightgbm",
    "torch",
    "onnx",
    "onnxruntime",
)
WITHHELD = "withheld, since it may name patients"
# The keys of a recipe that hold the path of a file.
_FILE_KEYS = ("file", "probes", "incidence", "life_table", "entry_ages")
_DATABASE_URL = re.compile(r"(?i)\b(postgres\w*://|\w+://[^\s/]*@)\S*")

Step = dict[str, Any]


def step_of(command: str, recipe: Recipe, cohort: Cohort | None, data: object) -> Step:
    """The record of one command. `data` is what the cohort was read from, of which a file is digested too."""
    described: dict[str, Any] = {}
    if cohort:
        described["people"], described["rows"] = cohort.count_people(cohort.rows), len(cohort.rows)
        described["cohort_sha256"] = cohort_digest(cohort)
    if isinstance(data, str | Path) and "://" not in str(data) and Path(data).is_file():
        with Path(data).open("rb") as file:
            described["file_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(data, Charts):
        described["design"] = data.design
    return {
        "command": command,
        "recipe": _stated(recipe, "", recipe.person),
        "data": described or None,
        "software": _software(),
    }


def cohort_digest(cohort: Cohort) -> str:
    """The SHA-256 of the inputs, outcomes, follow-up and weights as they were read, whatever the source."""
    parts = [cohort.values, cohort.outcome, cohort.survey_weight]
    if cohort.follow_up:
        parts += [cohort.follow_up.years, cohort.follow_up.censored.astype(float)]
    if histories := getattr(cohort, "histories", None):
        parts += [histories.bounds, histories.days_before, histories.bags.indptr, histories.bags.indices]
    digest = hashlib.sha256()
    for part in parts:
        # A missing value has several patterns of bits, and last digits differ between processors.
        digest.update(np.nan_to_num(part, nan=np.inf).astype("<f8").round(9).tobytes())
    return digest.hexdigest()


def earlier_steps(folder: Path) -> list[Step]:
    """The steps that a model folder records. A folder from an earlier release has none."""
    try:
        return list(msgspec.json.decode((folder / PROVENANCE_FILE).read_bytes())["steps"])
    except FileNotFoundError:
        return []
    except (OSError, msgspec.DecodeError, KeyError, TypeError) as error:
        raise ModelError(
            f"Model {folder} has a damaged {PROVENANCE_FILE}. Restore the folder from its source."
        ) from error


def write_provenance(folder: Path, manifest: Manifest, steps: Sequence[Step]) -> None:
    """Write the steps, oldest first. The last is the one that gave this manifest."""
    *earlier, last = steps or [{}]
    model = {"id": manifest.id, "version": manifest.version}
    document = msgspec.json.encode({"format": 1, "steps": [*earlier, {"model": model, **last}]})
    (folder / PROVENANCE_FILE).write_bytes(msgspec.json.format(document) + b"\n")


def _software() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _stated(value: Any, key: str, person: str | None) -> Any:
    """Part of a recipe as plain data, without its defaults, paths, database addresses or patients' ids."""
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: _stated(getattr(value, field.name), field.name, person)
            for field in msgspec.structs.fields(value)
            if getattr(value, field.name) != _default(field)
        }
    if isinstance(value, dict):
        return {
            str(name): WITHHELD
            if key == "where" and _names_people(name, each, person)
            else _stated(each, "", person)
            for name, each in value.items()
        }
    if isinstance(value, tuple | list):
        return [_stated(each, "", person) for each in value]
    if isinstance(value, str):
        is_absolute = PurePosixPath(value).is_absolute() or PureWindowsPath(value).is_absolute()
        is_path = key in _FILE_KEYS or (is_absolute and key not in ("unit", "column"))
        return PureWindowsPath(value).name if is_path else _DATABASE_URL.sub("a database", value)
    return value


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def _names_people(column: str, condition: Any, person: str | None) -> bool:
    """Whether a condition is on an id, or lists so many values that they may be ids under another name."""
    is_long = isinstance(condition, tuple) and len(condition) >= SMALLEST_GROUP
    return is_long or column.casefold() == (person or "").casefold() or bool(find_id([column], {}))
