"""The HTML summary: is this population like the model's, and how many would each threshold flag?"""

from collections.abc import Sequence

import jinja2

from dementia_risk.batch.comparison import Distribution
from dementia_risk.batch.model_counts import COMMONEST, ModelCounts
from dementia_risk.clinical.disclosure import SMALLEST_GROUP

# A rule of thumb for drawing the eye, not a test.
NOTABLE_DIFFERENCE = 0.2
MOST_INPUTS_SHOWN = 50


def summary_page(tallies: Sequence[ModelCounts], notes: Sequence[str]) -> str:
    """The page for each model's counts, headed by the notes on the source."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("dementia_risk.batch", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["percent"] = lambda share: "" if share is None else f"{share:.1%}"
    pages.tests["small"] = lambda count: 0 < count < SMALLEST_GROUP
    return pages.get_template("summary.html").render(
        models=[(tally, _most_different(tally)) for tally in tallies],
        notes=notes,
        commonest=COMMONEST,
        smallest_group=SMALLEST_GROUP,
        notable=NOTABLE_DIFFERENCE,
    )


def _most_different(tally: ModelCounts) -> list[Distribution]:
    assert tally.comparison is not None
    inputs = sorted(tally.comparison.inputs.values(), key=lambda shown: -(shown.difference or 0))
    return inputs[:MOST_INPUTS_SHOWN]
