"""A loaded sequence model: it scores age, sex and a timeline of coded events, and explains each code."""

import datetime
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from msgspec.structs import astuple

from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError
from dementia_risk.model.graph import Outputs
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.record_schema import unknown_name_errors
from dementia_risk.model.result import Contribution, InputError, RefusalStatus, Result
from dementia_risk.model.scoring import Accepted, Model, Witness
from dementia_risk.model.sequence.codebook import UNUSED
from dementia_risk.model.sequence.events import EVENTS_FORM, day_number, read_events
from dementia_risk.model.sequence.graph import NOT_FOR_TABLES, History, SequenceGraph
from dementia_risk.model.sequence.visits import Ints, Lookup, Records, Visits, Windows
from dementia_risk.model.site import Site

EVENTS, AS_OF = "events", "as_of"
INTERACTION = "interaction"
_ONE_PERSON = np.zeros(1, np.int64)
_OUTCOME, _DEMENTIA, _IMPAIRMENT, _ENTRY = range(4)


class Read(NamedTuple):
    """What a model makes of one timeline on one day."""

    history: History
    # For each record that is an input: its code and its day.
    codes: Ints
    days: Ints
    markers: set[int]
    visits: int
    known_share: float


class SequenceModel(Model):
    graph: SequenceGraph

    def __init__(self, folder: Path, manifest: Manifest, graph: SequenceGraph, site: Site) -> None:
        super().__init__(folder, manifest, graph, site)
        assert manifest.sequence
        self.rules = manifest.sequence
        self.names = dict.fromkeys([*self.positions, EVENTS, AS_OF])
        markers = graph.codebook.markers
        self._codes = Lookup(graph.codebook.reads)
        self._hidden = np.array(markers.dementia_drugs, np.int64)
        marked: dict[int, list[int]] = {}
        for marker, concepts in (
            (_OUTCOME, markers.outcome),
            (_DEMENTIA, markers.dementia + markers.dementia_drugs),
            (_IMPAIRMENT, markers.impairment),
            (_ENTRY, markers.entry),
        ):
            for concept in concepts:
                marked.setdefault(concept, []).append(marker)
        self._markers = Lookup(marked)

    def score_for_json(self, records: Iterable[Mapping[str, Any]], witness: Witness | None) -> list[Result]:
        return [self._score(inputs, witness) for inputs in records]

    def score_table(self, frame: Any) -> NoReturn:
        raise DataError(NOT_FOR_TABLES)

    def read(self, records: Records, as_of: int) -> Read:
        visits, day = Visits(records, self.rules, self._hidden), np.array([as_of])
        window = visits.windows(_ONE_PERSON, day)
        rows, codes = self._codes.find(window.records.concept)
        known_share = _known_share(window, rows)
        rows, codes = rows[codes != UNUSED], codes[codes != UNUSED]
        width = len(self.graph.codebook.codes)
        pairs = np.divmod(np.unique(window.visit[rows] * width + codes), width)
        return Read(
            History(window.days_before, *pairs),
            codes,
            window.records.day[rows],
            set(self._markers.find(records.concept[records.day <= as_of])[1].tolist()),
            visits.count(_ONE_PERSON, day).item(),
            known_share,
        )

    def accepts(self, read: Read) -> bool:
        """Whether the events, age and sex aside, would be scored."""
        has_dementia = _DEMENTIA in read.markers and "dementia" in self.manifest.population.excludes
        return not (has_dementia or self._ineligibility(read) or self._shortfalls(read))

    def _score(self, inputs: Mapping[str, Any], witness: Witness | None) -> Result:
        if not isinstance(inputs, Mapping):
            return self._check(inputs, [])
        read, errors = self._read_inputs(inputs)
        flat = {name: inputs[name] for name in self.positions if name in inputs}
        for name, marker in (("dementia", _DEMENTIA), ("memory_complaint", _IMPAIRMENT)):
            # A caller's "no" does not undo a diagnosis among the caller's own events.
            is_no = flat.get(name) is None or flat[name] is False
            if is_no and read and marker in read.markers and name in self.positions:
                flat[name] = True
        accepted: list[Accepted] = []
        result = self._check(flat, accepted)
        faults: dict[RefusalStatus, list[InputError]] = {
            "invalid": errors,
            "ineligible": self._ineligibility(read),
            "insufficient_data": self._shortfalls(read),
        }
        for status, found in faults.items():
            if found or result["status"] == status:
                earlier = result["errors"] if result["status"] == status else []
                return self.refuse(status, earlier + found, result["advice"])
        assert read
        self._explain(accepted[0], read, witness)
        return result

    def _read_inputs(self, inputs: Mapping[str, Any]) -> tuple[Read | None, list[InputError]]:
        errors = unknown_name_errors(inputs, self.names)
        as_of = records = None
        try:
            as_of = parse_as_of(inputs.get(AS_OF))
        except DataError as error:
            errors.append({"input": AS_OF, "message": str(error)})
        try:
            records = None if inputs.get(EVENTS) is None else read_events(inputs[EVENTS])
        except DataError as error:
            errors.append({"input": EVENTS, "message": str(error)})
        if as_of is None or records is None:
            return None, errors
        day = day_number(as_of) if isinstance(as_of, datetime.date) else int(records.day.max(initial=0))
        return self.read(records, day), errors

    def _ineligibility(self, read: Read | None) -> list[InputError]:
        if read and _OUTCOME in read.markers:
            return _about_events("The record already holds the diagnosis that this model predicts.")
        if read and self.graph.codebook.markers.entry and _ENTRY not in read.markers:
            return _about_events("This model is for people with an earlier MCI-type code, and there is none.")
        return []

    def _shortfalls(self, read: Read | None) -> list[InputError]:
        rules = self.rules
        if read is None:
            return _about_events(f"events is required: give {EVENTS_FORM}.")
        if read.visits < rules.fewest_visits:
            return _about_events(
                f"This model needs {rules.fewest_visits} or more visits with a coded "
                f"{' or '.join(rules.domains)} in the {rules.look_back_days} days up to as_of."
            )
        if read.known_share < rules.fewest_known_share:
            return _about_events(
                f"Under {rules.fewest_known_share:.0%} of the events have a code that this model knows. "
                "Code them as the site that trained it does, with standard OMOP concepts."
            )
        return []

    def _explain(self, accepted: Accepted, read: Read, witness: Witness | None) -> None:
        result, encoded = accepted.result, np.array([accepted.encoded])
        codes, visits = np.unique(read.history.codes, return_counts=True)
        outputs = self.graph.run_history(encoded.take(self._predictor_columns, axis=1), read.history, codes)
        self.form.fill_figures(result, accepted.age, outputs.score.item(), outputs.value.item(), ())
        if witness:
            witness.see_one(accepted.encoded, outputs.value.item())
        if read.known_share < 1:
            result["warnings"].append(
                f"{np.ceil(100 * (1 - read.known_share)):.0f}% of the events have a code that this model "
                "does not know, and counted only as part of a visit."
            )
        if read.visits > self.rules.most_visits:
            result["warnings"].append(f"Only the latest {self.rules.most_visits} visits were read.")
        result["contributions"] = self._contributions(accepted, read, codes, visits, outputs)
        result["explanation"] = self.manifest.explanation.method

    def _contributions(
        self, accepted: Accepted, read: Read, codes: Ints, visits: Ints, outputs: Outputs
    ) -> list[Contribution]:
        dates: dict[int, set[str]] = {code: set() for code in codes.tolist()}
        for code, date in zip(
            read.codes.tolist(), read.days.astype("M8[D]").astype(str).tolist(), strict=True
        ):
            dates[code].add(date)
        parts: list[Any] = [
            {"input": name, "value": value}
            for name, value in zip(self.graph.input_names, accepted.predictors, strict=True)
        ]
        for (position, days), count in zip(dates.items(), visits.tolist(), strict=True):
            concept_id, domain, name = astuple(self.graph.codebook.codes[position])
            label = name or f"OMOP concept {concept_id}"
            parts.append(
                {"input": f"{domain}/{concept_id}", "value": count, "label": label, "dates": sorted(days)}
            )
        parts.append({"input": INTERACTION, "value": None, "label": "Interaction of codes and visits"})
        for part, score, probability in zip(
            parts, outputs.score_contributions[0].tolist(), outputs.contributions[0].tolist(), strict=True
        ):
            part.update(score=score, probability=probability)
        # A lasso has no use for most codes. The remainder comes last, whatever its size.
        told = [part for part in parts[:-1] if part["score"] or "dates" not in part]
        return [*sorted(told, key=lambda part: -abs(part["score"])), parts[-1]]


def refuse_sequence_models(models: Iterable[Model]) -> None:
    """Call before reading a table of inputs."""
    for model in models:
        if model.manifest.sequence:
            raise DataError(f"{model.manifest.id}: {NOT_FOR_TABLES}")


def _known_share(window: Windows, known_rows: Ints) -> float:
    """A code counts once a visit, as in the score. Records of concept 0 may all differ, so each counts."""
    concepts, concept = np.unique(window.records.concept, return_inverse=True)
    events = window.visit * len(concepts) + concept
    is_mapped = window.records.concept != 0
    total = len(np.unique(events[is_mapped])) + np.count_nonzero(~is_mapped)
    return len(np.unique(events[known_rows])) / max(1, int(total))


def _about_events(message: str) -> list[InputError]:
    return [{"input": EVENTS, "message": message}]
