"""What the app reads once at start-up, and how a view gets at it."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from flask import current_app

from dementia_risk.model.model import Model
from dementia_risk.web import prefetch
from dementia_risk.web.auth.callers import Gate
from dementia_risk.web.problems import Problem
from dementia_risk.web.reports import read_report
from dementia_risk.web.settings import Settings

if TYPE_CHECKING:
    from dementia_risk.web.auth.smart import Discovered

EXTENSION = "dementia_risk"  # the key in Flask's `app.extensions`


class Service:
    def __init__(self, models: Mapping[str, Model], settings: Settings, scratch: Path | None) -> None:
        self.models = models
        self.settings = settings
        self.loaded_on = date.today()
        self.gate = Gate(settings, scratch)
        # Each listed EHR's SMART configuration, as it was last fetched.
        self.discovered: dict[str, Discovered] = {}
        # This reads the code sets too, so that a faulty file stops start-up and not a patient's call.
        self.prefetch = prefetch.templates(settings, models.values())
        # Read with the models, so that a report never describes another version than the one that scores.
        self.reports = {name: report for name, model in models.items() if (report := read_report(model))}

    @property
    def card_models(self) -> list[Model]:
        """The models that the hook and the launch assess with."""
        return [self.models[name] for name in dict.fromkeys(self.settings.card_models or self.models)]

    def model(self, model_id: str) -> Model:
        """The model with this id, or else a 404 that lists the models."""
        if model_id not in self.models:
            raise Problem("not_found", f"There is no such model. The models are {', '.join(self.models)}.")
        return self.models[model_id]

    def models_named(self, ids: str) -> list[Model]:
        """The models of a list of ids separated by commas, each once. An empty list names none."""
        return [self.model(model_id) for model_id in dict.fromkeys(ids.split(",")) if model_id]


def current_service() -> Service:
    """The service of the app that is handling this request."""
    return current_app.extensions[EXTENSION]
