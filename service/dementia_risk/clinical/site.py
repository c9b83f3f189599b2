"""The clinical choices that a site makes for itself: band thresholds and the cut-offs of cognitive tests."""

import os
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands, Probability, Threshold
from dementia_risk.clinical.cognitive_tests import CognitiveTest, cognitive_tests
from dementia_risk.errors import SettingsError
from dementia_risk.strict_struct import StrictStruct


class SiteBands(StrictStruct, frozen=True):
    raised: Probability | None = None
    high: Probability | None = None
    reason: str = "Set by this site."


class Site(StrictStruct, frozen=True):
    # By test, the last score that is still normal.
    cutoffs: dict[str, float] = {}
    # By model id.
    bands: dict[str, SiteBands] = {}
    # Only the hook uses these ids, but a misspelt one is best found by the first command that is run.
    card_models: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls) -> "Site":
        """Reads DEMENTIA_RISK_BANDS, _CUTOFFS and _MOCA_CUTOFF, and refuses any that is malformed."""
        bands = _setting("BANDS", dict[str, SiteBands], 'JSON such as {"thin": {"raised": 0.04}}') or {}
        cutoffs = _setting("CUTOFFS", dict[str, float], 'JSON such as {"mmse": 25}') or {}
        for name, cutoff in cutoffs.items():
            _check_cutoff("CUTOFFS", name, cutoff)
        moca = _setting("MOCA_CUTOFF", int, "the lowest normal score, such as 26")
        if moca is not None:
            _check_cutoff("MOCA_CUTOFF", "moca", moca)
            if cutoffs.setdefault("moca", moca) != moca:
                raise SettingsError("DEMENTIA_RISK_MOCA_CUTOFF and _CUTOFFS differ on the MoCA. Set one.")
        listed = os.environ.get("DEMENTIA_RISK_CARD_MODELS", "").split(",")
        return cls(cutoffs, bands, tuple(filter(None, map(str.strip, listed))))

    def tests(self) -> dict[str, CognitiveTest]:
        """Every cognitive test, with this site's cut-off where it has one."""
        own = {name: cognitive_tests()[name].with_cutoff(cutoff) for name, cutoff in self.cutoffs.items()}
        return cognitive_tests() | own

    def bands_of(self, model_id: str, bands: Bands | None) -> Bands | None:
        """A model's bands at this site. A moved threshold loses the validation figures of the old one."""
        own = self.bands.get(model_id)
        if own is None:
            return bands
        if bands is None:
            raise SettingsError(f"DEMENTIA_RISK_BANDS: {model_id} has no bands. Remove its entry.")
        moved = {
            band: Threshold(risk=risk, reason=own.reason)
            for band, risk in (("raised", own.raised), ("high", own.high))
            if risk is not None
        }
        try:
            bands = replace(bands, **moved)
            bands.__post_init__()
        except ValueError as error:
            raise SettingsError(f"DEMENTIA_RISK_BANDS: for {model_id}, {error}.") from error
        return bands

    def check_model_ids(self, known: Collection[str]) -> None:
        """A misspelt id would leave the site's choice unused without a word."""
        for setting, ids in (("BANDS", self.bands), ("CARD_MODELS", self.card_models)):
            if unknown := [name for name in ids if name not in known]:
                raise SettingsError(
                    f"DEMENTIA_RISK_{setting} names {', '.join(unknown)}, but the models are "
                    f"{', '.join(known)}. Correct the id, or name its folder in DEMENTIA_RISK_MODELS."
                )


def _setting(name: str, kind: Any, remedy: str) -> Any:
    text = os.environ.get(f"DEMENTIA_RISK_{name}")
    try:
        return msgspec.json.decode(text, type=kind) if text else None
    except msgspec.DecodeError as error:
        raise SettingsError(f"DEMENTIA_RISK_{name}: {error}. Give {remedy}.") from error


def _check_cutoff(setting: str, name: str, cutoff: float) -> None:
    if name not in cognitive_tests():
        raise SettingsError(
            f"DEMENTIA_RISK_{setting} names {name}, but the tests are {', '.join(cognitive_tests())}."
        )
    test = cognitive_tests()[name].with_cutoff(cutoff)
    lowest, highest = test.scale
    # A cut-off at the impaired end of the scale would call every score normal.
    impaired_end = lowest if test.highest_normal is None else highest
    if not lowest <= cutoff <= highest or cutoff == impaired_end:
        raise SettingsError(
            f"DEMENTIA_RISK_{setting}: give the last normal {test.label}, between {lowest:g} and {highest:g}."
        )
