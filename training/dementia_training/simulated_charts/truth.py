"""The true risks of the simulated people. Nothing here uses the code that is tested against them."""

import math
from typing import NamedTuple

# Both hazards grow by this much a year on the log scale, as people age.
AGEING = 0.1
# Dementia strikes so many times as fast as THIN says, and faster again with what THIN does not know.
HAZARD_OVER_THIN = 1.5
OTHER_HAZARD_RATIOS = {"hearing_loss": 1.6, "falls": 2.0, "delirium": 3.0, "memory_complaint": 3.0}
DEATHS_A_YEAR_AT_70 = {"female": 0.013, "male": 0.02}

# Walters et al., BMC Medicine 2016;14:6, with the calendar term at 2011 and the least deprived fifth.
_THIN_WEIGHTS = {
    "diabetes": 0.286701,
    "depression": 0.833612,
    "stroke_or_tia": 0.577207,
    "atrial_fibrillation": 0.220728,
    "alcohol_problem": 0.443535,
    "aspirin": 0.252833,
    "antihypertensives": -0.13199,
}
_THIN_SMOKING = {"former": -0.06792, "current": -0.08657}
_THIN_BASELINE_SURVIVAL = 0.9969


class Traits(NamedTuple):
    """What is true of one person on the eve of the index date."""

    age: int
    sex: str
    bmi: float
    smoking: str
    # The names of the yes-or-no inputs that are "yes".
    has: tuple[str, ...]


def thin_risk(traits: Traits) -> float:
    """The five-year risk by THIN's published formula."""
    age, bmi = traits.age - 65.608, traits.bmi - 27.501
    score = 0.04477 * (2011 - 2003.719) + 0.20921 * age - 0.00339 * age**2 - 0.0616 * bmi + 0.002508 * bmi**2
    score += 0.12854 if traits.sex == "female" else 0
    score += _THIN_SMOKING.get(traits.smoking, 0) + sum(_THIN_WEIGHTS.get(name, 0) for name in traits.has)
    return 1 - _THIN_BASELINE_SURVIVAL ** math.exp(score)


def hazards(traits: Traits) -> tuple[float, float]:
    """The yearly hazards of dementia and of death on the index date."""
    dementia = -math.log(1 - thin_risk(traits)) / _exposure(5) * HAZARD_OVER_THIN
    for name in traits.has:
        dementia *= OTHER_HAZARD_RATIOS.get(name, 1)
    return dementia, DEATHS_A_YEAR_AT_70[traits.sex] * math.exp(AGEING * (traits.age - 70))


def true_risk(traits: Traits, years: float = 5) -> float:
    """The chance of dementia within so many years, where death may come first."""
    dementia, death = hazards(traits)
    either = dementia + death
    return dementia / either * (1 - math.exp(-either * _exposure(years)))


def years_until(hazard: float, exponential_draw: float) -> float:
    """The time to an event whose hazard starts at `hazard`, from a draw with a mean of 1."""
    return math.log1p(AGEING * exponential_draw / hazard) / AGEING


def _exposure(years: float) -> float:
    """The cumulative hazard by this time, for a hazard that starts at 1."""
    return math.expm1(AGEING * years) / AGEING
