"""Assesses one patient with several models, from a chart, a caller's inputs or both."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.clinical.derivation import Latest, Present
from dementia_risk.model.scoring import Model, Witness
from dementia_risk.model.sequence.scoring import AS_OF
from dementia_risk.records.chart_inputs import ChartResult, assessment_day, deriver_of, has_died
from dementia_risk.records.readings import read_present
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.timeline import Timeline

__all__ = ["Assessment", "ChartResult", "assess", "observation_codes"]

_REFERRAL = Present(("memory_referral",), within_years=1)
_DEMENTIA = Present(("dementia", "dementia_drugs"))


class Assessment(NamedTuple):
    results: list[ChartResult]
    advice: list[str]
    as_of: date
    patient: str | None = None
    memory_referral: bool = False
    known_dementia: bool = False
    deceased: bool = False


def assess(
    models: Iterable[Model],
    timeline: Timeline | None,
    as_of: AsOf,
    inputs: Mapping[str, Any] | None = None,
    witness_of: Callable[[Model], Witness | None] = lambda _: None,
) -> Assessment:
    """One result per model. Each takes the inputs that it knows; a name that none knows is invalid in all."""
    models = list(models)
    inputs = inputs or {}
    known = {name for model in models for name in model.names}
    given = [
        {name: value for name, value in inputs.items() if name in model.names or name not in known}
        for model in models
    ]
    if timeline is None:
        given = [
            own | {AS_OF: as_of} if model.manifest.sequence else own
            for model, own in zip(models, given, strict=True)
        ]
        results: list[ChartResult] = [
            {**model.score_many([own], witness_of(model))[0]}
            for model, own in zip(models, given, strict=True)
        ]
        return Assessment(results, _advice(results), as_of if isinstance(as_of, date) else date.today())

    day = assessment_day(timeline, as_of)
    results = []
    for model, own in zip(models, given, strict=True):
        deriver = deriver_of(model)
        derived = deriver.derive(timeline, day, own)
        (result,) = model.score_many([derived.values], None if derived.status else witness_of(model))
        results.append(deriver.finish(result, derived))
    return Assessment(
        results,
        _advice(results),
        date.fromisoformat(day),
        timeline.reference,
        memory_referral=read_present(_REFERRAL, [], timeline, day).value is True,
        known_dementia=read_present(_DEMENTIA, [], timeline, day).value is True,
        deceased=has_died(timeline, day),
    )


def _advice(results: list[ChartResult]) -> list[str]:
    return list(dict.fromkeys(text for result in results for text in result["advice"]))


def observation_codes(models: Iterable[Model]) -> list[str]:
    """The `system|code` tokens of an Observation search that finds all that these models read."""
    sets = code_sets()
    charts = [rule.chart for model in models for rule in model.manifest.inputs]
    wanted = [sets.sets[chart.code_set] for chart in charts if isinstance(chart, Latest)]
    listed = [pair for code_set in wanted for pair in [*code_set.codes.items(), *code_set.panels.items()]]
    if any(isinstance(chart, Present) and "memory_complaint" in chart.code_sets for chart in charts):
        listed.append(("snomed", sets.sets["memory_complaint"].codes["snomed"]))
    return sorted(
        {
            f"{sets.system_names.get(system, [system])[0]}|{code}"
            for system, codes in listed
            for code in codes.split()
            if system not in ("omop", "source")
        }
    )
