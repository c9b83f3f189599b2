"""The part of a recipe that composes risk from population rates."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from dementia_risk.strict_struct import StrictStruct


class ComposedSpec(StrictStruct, frozen=True, kw_only=True):
    # CSV files, by their paths from the recipe's folder.
    incidence: str
    life_table: str
    # Whose rates they are, for every result to repeat, such as "Canadian for dementia, US for death".
    rates_from: Annotated[str, Meta(min_length=1)]
    # How much faster people with dementia die (Wilson et al. 2009, doi 10.1001/archneurol.2009.80).
    death_ratio: Annotated[float, Meta(ge=1, le=10)] = 2.84
    # The title that models share if they differ only in their horizon.
    family: str | None = None

    # The rest is for a model with test scores, whose cohort has no ages.
    # A CSV file that counts a sample of that cohort by age at entry and sex.
    entry_ages: str | None = None
    # The change in the log-odds of a higher MMSE. From first visits in PAQUID's sample in R's lcmm.
    mmse_log_odds_per_decade: Annotated[float, Meta(ge=-5, le=0)] = -1.056
    # The change in standard deviations, at a given MMSE. Assumed from PAQUID's other tests and NHANES.
    digit_symbol_sd_per_year: Annotated[float, Meta(ge=-0.1, le=0)] = -0.035

    def beside(self, recipe: Path) -> "ComposedSpec":
        """The same, with its files found from the folder of the `recipe` file."""
        return replace(
            self,
            incidence=str(recipe.parent / self.incidence),
            life_table=str(recipe.parent / self.life_table),
            entry_ages=self.entry_ages and str(recipe.parent / self.entry_ages),
        )
