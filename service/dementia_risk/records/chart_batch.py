"""Some patients' timelines, as a source for assessment."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.records.chart_inputs import ChartMemory, input_reader
from dementia_risk.records.timeline import Timeline

# The table reader brings polars, which one patient's assessment does not need.
if TYPE_CHECKING:
    from dementia_risk.records.side_table import SideTable


class ChartBatch:
    """Finished timelines, each of which is read once for all the models that ask the same of it."""

    def __init__(
        self, timelines: Sequence[Timeline], as_of: AsOf, side_table: "SideTable | None" = None
    ) -> None:
        self.timelines = timelines
        self.ids = [timeline.id for timeline in timelines]
        self.references = [timeline.reference for timeline in timelines]
        self._as_of = as_of
        self._memories = [ChartMemory(timeline, as_of) for timeline in timelines]
        self._side_table = side_table

    def checked(self, checks: InputChecks, given: Mapping[str, Any] | None = None) -> Checked:
        """Reads each chart's inputs and checks them. `given` holds a caller's own, which win."""
        reader = input_reader(checks)
        by_patient = [given or {}] * len(self.ids)
        if self._side_table:
            by_patient = [{**row, **(given or {})} for row in self._side_table.inputs_of(self.ids, checks)]
        charts = [
            reader.read(timeline, self._as_of, own, memory)
            for timeline, own, memory in zip(self.timelines, by_patient, self._memories, strict=True)
        ]
        checked = checks.check_records([chart.values for chart in charts])
        checked = checked.after([chart.findings for chart in charts])
        return checked._replace(citations=[chart.citation for chart in charts])
