"""Gene expression and regional MRI measures, as a table with a row per person."""

import logging
from collections.abc import Callable
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.measures.geo import is_series_matrix, read_series_matrix
from dementia_risk.records.measures.imaging import imaging_files, read_imaging, tell_of_unread

_LOG = logging.getLogger(__name__)


def read_measures(
    path: Path, probes: Path | None = None, *, tell: Callable[[str], None] = _LOG.warning
) -> pl.DataFrame | None:
    """A GEO series matrix, or FreeSurfer or Clinica files alone or in a folder. None for any other file.

    `tell` is given a sentence on each kind of thing that was left out.
    """
    if not path.is_dir() and is_series_matrix(path):
        return read_series_matrix(path, probes, tell)
    if probes:
        raise DataError(f"{path} is no GEO series matrix, so it takes no table of probes.")
    if files := imaging_files(path):
        if path.is_dir():
            tell_of_unread(path, files, tell)
        return read_imaging(files, tell)
    if path.is_dir():
        raise DataError(
            f"{path} holds no FreeSurfer stats or tables, and no Clinica statistics.tsv. "
            "Raw images must go through one of those first."
        )
    return None
