"""The tables of bands and evidence, against the rules worked out directly, for one risk and for a column."""

import math

import numpy as np
import pytest
from dementia_risk.model.interpretation import EvidenceCurve, Meanings
from msgspec.structs import replace

from dementia_risk import load
from dementia_risk.model.manifest import CalibrationCurve


def around(edges):
    return [math.nextafter(edge, toward) for edge in edges for toward in (-math.inf, edge, math.inf)]


@pytest.mark.parametrize("stepped", [False, True])
@pytest.mark.parametrize("points", [1, 2, 30])
def test_evidence_lies_on_the_curve(points, stepped):
    random = np.random.default_rng(points)
    # Rounding gives the longest curve some risks twice.
    predicted = np.sort(random.uniform(0.1, 0.9, points).round(2))
    rates = dict(zip(("observed", "low", "high"), random.random((3, points)), strict=True))
    listed = {name: tuple(own.tolist()) for name, own in (rates | {"predicted": predicted}).items()}
    curve = EvidenceCurve(CalibrationCurve(method="", stepped=stepped, **listed))
    risks = np.array([0, 1, *around(predicted), *random.random(200)])
    step = [max(0, (predicted <= risk).sum() - 1) for risk in risks]
    for (name, own), column in zip(rates.items(), curve.at_each(risks), strict=True):
        expected = own[step] if stepped else np.interp(risks, predicted, own)
        assert column == pytest.approx(expected, abs=1e-14)
        assert [curve.at(risk)[name] for risk in risks.tolist()] == column.tolist()


@pytest.mark.parametrize("withheld_from", [None, 75, 77.5])
def test_bands_and_warnings_change_exactly_at_their_edges(withheld_from):
    manifest = load("paquid-5y").manifest
    bands = replace(manifest.bands, low_withheld_from_age=withheld_from)
    meanings = Meanings(replace(manifest, bands=bands))
    lowest, *_, highest = manifest.calibration.predicted
    ages = around([70, 77.5, *(rate.from_age for rate in manifest.age_rates[1:])])
    for risk in [0, 1, *around([bands.raised.risk, bands.high.risk, lowest, highest])]:
        positions = meanings.positions(np.full(len(ages), risk), np.array(ages))
        for age, position in zip(ages, positions, strict=True):
            band = "high" if risk >= bands.high.risk else "raised" if risk >= bands.raised.risk else "low"
            is_withheld = band == "low" and age >= (withheld_from or math.inf)
            meaning = meanings.of(risk, age)
            assert meaning is meanings.listed[position]
            assert meaning.band == (None if is_withheld else band)
            assert meaning.age_group["ages"] == [r.ages for r in manifest.age_rates if age >= r.from_age][-1]
            said = " ".join(meaning.warnings)
            assert ("No low band" in said) == is_withheld
            assert ("Too few people" in said) == (not lowest <= risk <= highest)
