"""Our work, written afresh for the peers that do it too: the checks, the evidence and the wording.

It reads a model's manifest and imports nothing of ours. It knows only what the benchmarks' models need,
which is twelve required numbers, so it has no rules for cognitive tests or for matching columns.
"""

import json

import numpy as np

INPUTS = [f"x{number}" for number in range(12)]
LARGEST = 1e15
SIMULATED = "Trained on simulated data: not for the care of patients."
_A_NUMBER = "a number from -1e+15 to 1e+15"


def on_probability_scale(parts, baseline, calibration):
    """The probabilities and their contributions. Scores come from the sum, which saves a prediction."""
    slope, intercept = calibration
    gap = parts.sum(axis=1, dtype=float)
    probability, start = (
        1 / (1 + np.exp(-slope * score - intercept)) for score in (baseline + gap, baseline)
    )
    return probability, parts * ((probability - start) / gap)[:, None]


class Rules:
    """Takes matrices with a column for each input, in which NaN is missing and infinity is unreadable."""

    def __init__(self, folder):
        self.manifest = json.loads((folder / "manifest.json").read_text())
        rules = self.manifest["inputs"][: len(INPUTS)]
        self._supported, self._trained = (
            np.array([rule[name] for rule in rules]) for name in ("supported", "trained")
        )
        self._curve = {name: np.array(rates) for name, rates in self.manifest["calibration"].items()}
        lowest, highest = self._curve["predicted"][[0, -1]]
        self._unchecked = (
            f"Too few people were given risks outside {lowest:.1%} to {highest:.1%} to check this one. "
            "The observed rate shown is for the nearest risk that was checked."
        )

    def refusals(self, values):
        """By row, the status and errors of each patient who gets no number."""
        is_supported = (values >= self._supported[:, 0]) & (values <= self._supported[:, 1])
        return {row: self._refusal(values[row]) for row in np.flatnonzero(~is_supported.all(axis=1)).tolist()}

    def _refusal(self, row):
        errors = {"invalid": [], "ineligible": [], "insufficient_data": []}
        for name, value, (low, high) in zip(INPUTS, row, self._supported, strict=True):
            if abs(value) > LARGEST:
                errors["invalid"].append((name, f"{name} must be {_A_NUMBER}."))
            elif np.isnan(value):
                errors["insufficient_data"].append((name, f"{name} is required: give {_A_NUMBER}."))
            elif not low <= value <= high:
                message = f"This model supports {name} from {low:.10g} to {high:.10g} only."
                errors["ineligible"].append((name, message))
        return next((status, own) for status, own in errors.items() if own)

    def warnings(self, values, risks):
        """The distinct lists of warnings, and each patient's position among them."""
        is_unchecked = (risks < self._curve["predicted"][0]) | (risks > self._curve["predicted"][-1])
        distinct, positions = [[SIMULATED], [self._unchecked, SIMULATED]], is_unchecked.astype(int)
        is_beyond = (values < self._trained[:, 0]) | (values > self._trained[:, 1])
        for row in np.flatnonzero(is_beyond.any(axis=1)):
            distinct.append(
                distinct[positions[row]] + list(map(self._beyond, np.flatnonzero(is_beyond[row])))
            )
            positions[row] = len(distinct) - 1
        return distinct, positions

    def _beyond(self, column):
        low, high = self._trained[column]
        return (
            f"{INPUTS[column]} is outside the range that this model was trained on "
            f"({low:.10g} to {high:.10g}), so the risk is less sure."
        )

    def levels(self, risks):
        """0 for the low band, 1 for raised and 2 for high."""
        starts = [self.manifest["bands"][name]["risk"] for name in ("raised", "high")]
        return np.searchsorted(starts, risks, side="right")

    def evidence(self, risks):
        """The rate observed at each risk, and its bounds."""
        curve = self._curve
        return [np.interp(risks, curve["predicted"], curve[name]) for name in ("observed", "low", "high")]
