"""A report's parts, and their rendering as one file of HTML with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import jinja2

from dementia_training.report.charts import Chart

State = Literal["met", "caution", "failed", "open"]


class Table(NamedTuple):
    """Cells are shown as text, so the caller rounds them and suppresses small ones."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    note: str = ""


class Finding(NamedTuple):
    state: State
    topic: str
    text: str


class Findings(NamedTuple):
    title: str
    items: Sequence[Finding]


class Facts(NamedTuple):
    """Terms and their descriptions; a term without one is left out."""

    items: dict[str, str | None]


class Bullets(NamedTuple):
    items: Sequence[str]


class Charts(NamedTuple):
    items: Sequence[Chart]


Block = str | Table | Findings | Facts | Bullets | Charts


class Section(NamedTuple):
    """A section without blocks is left out."""

    title: str
    blocks: Sequence[Block]


class Verdict(NamedTuple):
    state: State
    headline: str
    findings: Sequence[Finding]

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"findings": [finding._asdict() for finding in self.findings]}


@dataclass(frozen=True, kw_only=True)
class Page:
    kind: str
    title: str
    subtitle: str
    verdict: Verdict
    # Each figure's name, value and interval.
    key_figures: Sequence[tuple[str, str, str]] = ()
    sections: Sequence[Section]

    def render(self) -> bytes:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["kind"] = lambda block: type(block).__name__
        return environment.get_template("page.html").render(page=self).encode()
