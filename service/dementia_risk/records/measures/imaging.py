"""FreeSurfer's stats files and tables, and Clinica's regional statistics.

A measure has the name that FreeSurfer's own tables give it, so stats files and tables can be mixed.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.measures.text import lines, numbers, opening
from dementia_risk.records.tables import read_table

# Person, session, measure, and the value as written.
Reading = tuple[str, str | None, str, str | None]

_HEAD_SIZE = dict.fromkeys(["EstimatedTotalIntraCranialVol", "IntraCranialVol", "ICV"], "eTIV")
_SURFACE_MEASURES = {"ThickAvg": "thickness", "GrayVol": "volume", "SurfArea": "area", "MeanCurv": "meancurv"}
_SURFACE_TOTALS = {"MeanThickness": "thickness", "WhiteSurfArea": "area"}
# A subject's folder also holds other atlases, whose regions have the same names as these.
_STATS_NAME = re.compile(r"(?!\.)(.*[_.-])?(aseg|[lr]h\.aparc)\.stats(\.gz)?", re.IGNORECASE)
_IN_FOLDERS = re.compile(rf"{_STATS_NAME.pattern}|.*\.(tsv|txt|csv|table)(\.gz)?", re.IGNORECASE)
_TABLE_CORNER = re.compile(r'(?i)"?(Measure:volume|[lr]h\.aparc[\w.]*\.\w+)"?[\s,;]')
_CLINICA_COLUMNS = ("label_name", "mean_scalar")
_BIDS_PARTS = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9]+)")
# Files differ in how many decimals they keep.
_SAME_WITHIN = 1e-4


def imaging_files(path: Path) -> list[Path]:
    """The FreeSurfer and Clinica files at a path, which may be a folder."""
    files = [path]
    if path.is_dir():
        files = [file for file in path.rglob("*") if _IN_FOLDERS.fullmatch(file.name) and file.is_file()]
    return sorted(file for file in files if _reader(file))


def tell_of_unread(folder: Path, files: list[Path], tell: Callable[[str], None]) -> None:
    """Name the subjects' folders that gave none of `files`, and the other stats files and tables."""
    used = {parent for file in files for parent in file.parents}
    # recon-all makes these folders first, so a run that failed has them too.
    subjects = {path.parent for name in ("stats", "mri") for path in folder.rglob(name) if path.is_dir()}
    if lost := subjects - used:
        names = ", ".join(sorted(str(path.relative_to(folder)) for path in lost))
        tell(f"Left out, for want of a readable aseg.stats or ?h.aparc.stats: {names}.")
    others = {
        path for path in folder.rglob("*") if _IN_FOLDERS.fullmatch(path.name) or path.suffix == ".stats"
    }
    if unread := sorted({path.name for path in others.difference(files)}):
        tell(f"Not read, being of another atlas or no FreeSurfer or Clinica table: {_some(unread)}.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def read_imaging(files: list[Path], tell: Callable[[str], None]) -> pl.DataFrame:
    """A row per person, or per person and `session` where Clinica names sessions."""
    frames = []
    for path in files:
        read = _reader(path)
        assert read
        schema = dict.fromkeys(["id", "session", "measure", "value"], pl.String)
        frame = pl.DataFrame(list(read(path)), schema, orient="row")
        if frame.is_empty() or frame["id"].has_nulls():
            raise DataError(f"{path} holds no measures, or a row without a subject. Write it again.")
        if frame["measure"].is_in(["id", "session"]).any():
            raise DataError(f"{path} has a measure named id or session. Give the file as it was written.")
        frames.append(frame.with_columns(numbers(frame["value"], frame["measure"].to_list(), path)))
    readings = pl.concat(frames).with_columns(pl.col("measure").replace(_HEAD_SIZE))
    value = pl.col("value")
    readings = readings.group_by("id", "session", "measure", maintain_order=True).agg(
        value.drop_nulls().first(), differs=value.max() - value.min() > _SAME_WITHIN * value.abs().max()
    )
    if len(clashes := readings.filter("differs")):
        raise DataError(
            f"{clashes['id'][0]} has two values of {clashes['measure'][0]}. Keep one scan of each person, "
            "and one atlas, in the folder."
        )
    if not readings["value"].count():
        raise DataError(f"Every measure in {files[0]} is missing. Write it again.")
    table = readings.pivot("measure", index=["id", "session"], values="value")
    if empty := [name for name in table.columns[2:] if not table[name].count()]:
        tell(f"Left out, because nobody has a value: {_some(empty)}.")
        table = table.drop(empty)
    return table if table["session"].count() else table.drop("session")


def _reader(path: Path) -> Callable[[Path], Iterator[Reading]] | None:
    start = opening(path)
    # FastSurfer writes the same files with a program of its own.
    is_stats = start.startswith("#") and re.search(r"generating_program \S*(seg|anatomical_)stats", start)
    if is_stats:
        return _stats
    if _TABLE_CORNER.match(start):
        return _table
    header = start.partition("\n")[0]
    if all(name in header for name in _CLINICA_COLUMNS):
        return _clinica
    # An empty or damaged stats file is known by its name, so that it is refused and not passed over.
    return _stats if _STATS_NAME.fullmatch(path.name) else None


def _stats(path: Path) -> Iterator[Reading]:
    stated, totals, rows = {}, {}, []
    for words in map(str.split, lines(path)):
        if words[:2] == ["#", "Measure"] and len(words) > 5:
            totals[words[3].rstrip(",")] = words[-2].rstrip(",")
        elif words[:1] == ["#"] and len(words) > 2:
            stated[words[1]] = words[2:]
        elif words and not words[0].startswith("#"):
            rows.append(words)
    headers, (side, *_) = stated.get("ColHeaders", []), stated.get("hemi", [""])
    needed = {"StructName", *(_SURFACE_MEASURES if side else ["Volume_mm3"])}
    is_whole = stated.get("NRows", [str(len(rows))]) == [str(len(rows))]
    if not (
        is_whole
        and "subjectname" in stated
        and needed <= set(headers)
        and {*map(len, rows)} == {len(headers)}
    ):
        raise DataError(f"{path} is not a whole FreeSurfer stats file. Copy it again, or rerun recon-all.")
    person = " ".join(stated["subjectname"])
    for region in (dict(zip(headers, row, strict=True)) for row in rows):
        if side:
            for header, measure in _SURFACE_MEASURES.items():
                yield person, None, f"{side}_{region['StructName']}_{measure}", region[header]
        else:
            yield person, None, region["StructName"], region["Volume_mm3"]
    for name, total in totals.items():
        if side and name in _SURFACE_TOTALS:
            yield person, None, f"{side}_{name}_{_SURFACE_TOTALS[name]}", total
        elif not side or name == "eTIV":
            yield person, None, name, total


def _table(path: Path) -> Iterator[Reading]:
    table = read_table(path)
    for person, *values in table.iter_rows():
        for measure, value in zip(table.columns[1:], values, strict=True):
            yield person and person.strip(), None, measure.strip(), value


def _clinica(path: Path) -> Iterator[Reading]:
    parts = dict(_BIDS_PARTS.findall(path.name))
    if "sub" not in parts:
        raise DataError(f"{path} does not say whose it is. Keep Clinica's file name, which starts with sub-.")
    kind = [parts[key] for key in ("space", "map", "trc", "acq", "suvr", "pvc") if key in parts]
    session = f"ses-{parts['ses']}" if "ses" in parts else None
    table = read_table(path)
    if not set(_CLINICA_COLUMNS) <= set(table.columns):
        raise DataError(f"{path} needs the columns {' and '.join(_CLINICA_COLUMNS)}, as Clinica writes them.")
    for region, mean in table.select(_CLINICA_COLUMNS).iter_rows():
        if region and region.lower() != "background":
            yield f"sub-{parts['sub']}", session, "_".join([*kind, region]), mean
