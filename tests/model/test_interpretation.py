"""Bands and evidence, against the rules worked out directly for each risk."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from dementia_risk import load
from dementia_risk.assessment.interpretation import LEVELS, interpret
from dementia_risk.model.manifest import AgeRate, CalibrationCurve


def around(edges):
    return [math.nextafter(edge, toward) for edge in edges for toward in (-math.inf, edge, math.inf)]


def on_the_curve(risk, predicted, rates, stepped):
    before = sum(point <= risk for point in predicted) - 1
    if before < 0:
        return rates[0]
    if stepped or before == len(predicted) - 1:
        return rates[before]
    share = (risk - predicted[before]) / (predicted[before + 1] - predicted[before])
    return rates[before] + share * (rates[before + 1] - rates[before])


@pytest.mark.parametrize("stepped", [False, True])
@pytest.mark.parametrize("points", [1, 2, 30])
def test_evidence_lies_on_the_curve(points, stepped):
    random = np.random.default_rng(points)
    # Rounding gives the longest curve some risks twice.
    predicted = np.sort(random.uniform(0.1, 0.9, points).round(2))
    rates = dict(zip(("observed", "low", "high"), random.random((3, points)), strict=True))
    listed = {name: tuple(own.tolist()) for name, own in (rates | {"predicted": predicted}).items()}
    manifest = replace(
        load("thin").manifest, calibration=CalibrationCurve(method="", stepped=stepped, **listed)
    )
    risks = np.array([0, 1, *around(predicted), *random.random(200)])
    evidence = interpret(manifest, risks, None, None).evidence
    for own, column in zip(rates.values(), evidence, strict=True):
        expected = [on_the_curve(risk, predicted, own, stepped) for risk in risks]
        assert column == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("may_reassure", [True, False])
@pytest.mark.parametrize("withheld_from", [None, 75, 77.5])
def test_bands_and_warnings_change_exactly_at_their_edges(withheld_from, may_reassure):
    manifest = load("paquid-5y").manifest
    bands = replace(manifest.bands, low_withheld_from_age=withheld_from)
    rates = [AgeRate(from_age=age, ages=f"from {age}", observed=0.05, low=0, high=0.1) for age in (65, 75)]
    manifest = replace(manifest, bands=bands, age_rates=tuple(rates))
    lowest, *_, highest = manifest.calibration.predicted
    ages = around([70, 77.5, *(rate.from_age for rate in manifest.age_rates[1:])])
    for risk in [0, 1, *around([bands.raised.risk, bands.high.risk, lowest, highest])]:
        levels, _, groups, warnings = interpret(
            manifest, np.full(len(ages), risk), np.array(ages), np.full(len(ages), not may_reassure)
        )
        for age, level, group, found in zip(ages, levels, groups, warnings.by_row(), strict=True):
            band = "high" if risk >= bands.high.risk else "raised" if risk >= bands.raised.risk else "low"
            is_withheld = band == "low" and (age >= (withheld_from or math.inf) or not may_reassure)
            assert LEVELS[level] == (None if is_withheld else band)
            assert (
                manifest.age_rates[group] == [rate for rate in manifest.age_rates if age >= rate.from_age][-1]
            )
            said = " ".join(each.text for each in found)
            assert ("No low band" in said) == is_withheld
            assert ("Too few people" in said) == (not lowest <= risk <= highest)
