"""The findings of many patients. Most share theirs, so each distinct combination is judged only once."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.checks import Check
from dementia_risk.clinical.findings import Effect, Finding
from dementia_risk.model.graph import Floats

Findings = tuple[Finding, ...]
Rows = NDArray[np.bool_]


class RowFindings(NamedTuple):
    distinct: list[Findings]
    # For each patient, a position in `distinct`.
    by_patient: NDArray[np.intp]

    @classmethod
    def from_lists(cls, by_row: Iterable[Sequence[Finding]]) -> "RowFindings":
        """From each row's own findings."""
        positions: dict[Findings, int] = {}
        index = [positions.setdefault(tuple(findings), len(positions)) for findings in by_row]
        return cls(list(positions), np.array(index, np.intp))

    @classmethod
    def from_masks(cls, masks: Iterable[tuple[Finding, Rows]], height: int) -> "RowFindings":
        """From the rows that each finding applies to."""
        distinct: list[Findings] = [()]
        index = np.zeros(height, np.intp)
        for finding, rows in masks:
            if not rows.any():
                continue
            # Each combination splits in two, without the finding and with it. Empty halves are dropped.
            halves = 2 * index + rows
            is_used = np.bincount(halves) > 0
            distinct = [
                (*distinct[half // 2], finding) if half % 2 else distinct[half // 2]
                for half in np.flatnonzero(is_used).tolist()
            ]
            index = (is_used.cumsum() - 1)[halves]
        return cls(distinct, index)

    @classmethod
    def from_checks(cls, checks: Sequence[Check], names: Sequence[str], encoded: Floats) -> "RowFindings":
        """Runs checks on a matrix with a row for each patient and a column for each name."""
        columns = dict(zip(names, encoded.T, strict=True))
        return cls.from_masks(((finding, applies(columns)) for finding, applies in checks), len(encoded))

    def joined(self, later: "RowFindings") -> "RowFindings":
        """Each row's findings, followed by its findings in `later`."""
        if len(later.distinct) == 1:
            return RowFindings([findings + later.distinct[0] for findings in self.distinct], self.by_patient)
        if len(self.distinct) == 1:
            return RowFindings([self.distinct[0] + findings for findings in later.distinct], later.by_patient)
        width = len(later.distinct)
        pairs, index = np.unique(self.by_patient * width + later.by_patient, return_inverse=True)
        distinct = [self.distinct[pair // width] + later.distinct[pair % width] for pair in pairs.tolist()]
        return RowFindings(distinct, index)

    def only(self, effects: Collection[Effect]) -> "RowFindings":
        """Each row's findings that have one of these effects."""
        kept = RowFindings.from_lists(
            [finding for finding in findings if finding.effect in effects] for findings in self.distinct
        )
        return RowFindings(kept.distinct, kept.by_patient[self.by_patient])

    def by_row(self) -> list[Findings]:
        """Each patient's findings, in order."""
        return [self.distinct[position] for position in self.by_patient.tolist()]
