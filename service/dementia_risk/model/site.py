"""The clinical choices that a site makes for itself: band thresholds and the MoCA cut-off."""

import os
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from dementia_risk.errors import SettingsError
from dementia_risk.model.manifest import Manifest, Probability, Threshold
from dementia_risk.strict_struct import StrictStruct

# Nasreddine et al., J Am Geriatr Soc 2005;53:695: 26 and over is normal.
DEFAULT_MOCA_CUTOFF = 26


class SiteBands(StrictStruct, frozen=True):
    raised: Probability | None = None
    high: Probability | None = None
    reason: str = "Set by this site."


class Site(StrictStruct, frozen=True):
    moca_cutoff: int = DEFAULT_MOCA_CUTOFF
    bands: dict[str, SiteBands] = {}

    @classmethod
    def from_environment(cls) -> "Site":
        return cls(
            moca_cutoff=_setting(
                "MOCA_CUTOFF",
                Annotated[int, msgspec.Meta(ge=1, le=30)],
                DEFAULT_MOCA_CUTOFF,
                "the lowest normal score, such as 26",
            ),
            bands=_setting(
                "BANDS", dict[str, SiteBands], {}, 'JSON such as {"thin": {"raised": 0.04, "high": 0.1}}'
            ),
        )

    def with_own_bands(self, manifest: Manifest) -> Manifest:
        """A moved threshold loses its validation figures, which described the old one."""
        own = self.bands.get(manifest.id)
        if own is None:
            return manifest
        if manifest.bands is None:
            raise SettingsError(f"DEMENTIA_RISK_BANDS: {manifest.id} has no bands. Remove its entry.")
        moved = {
            band: Threshold(risk=risk, reason=own.reason)
            for band, risk in (("raised", own.raised), ("high", own.high))
            if risk is not None
        }
        try:
            bands = replace(manifest.bands, **moved)
            bands.__post_init__()
        except ValueError as error:
            raise SettingsError(f"DEMENTIA_RISK_BANDS: for {manifest.id}, {error}.") from error
        return replace(manifest, bands=bands)


def _setting(name: str, kind: Any, default: Any, remedy: str) -> Any:
    text = os.environ.get(f"DEMENTIA_RISK_{name}")
    try:
        return msgspec.json.decode(text, type=kind) if text else default
    except msgspec.DecodeError as error:
        raise SettingsError(f"DEMENTIA_RISK_{name}: {error}. Give {remedy}.") from error
