"""Puts the Flask application together."""

from collections.abc import Mapping
from pathlib import Path

from flask import Flask

from dementia_risk.model.catalog import open_models
from dementia_risk.model.model import Model
from dementia_risk.outputs.canonical import canonical_base
from dementia_risk.web import audit, request_hooks
from dementia_risk.web.auth import cors
from dementia_risk.web.routes import assess, cds_hooks, conformance, dashboard, scoring, status, tables
from dementia_risk.web.service import EXTENSION, Service
from dementia_risk.web.settings import Settings


def create_app(
    models: Mapping[str, Model] | None = None, settings: Settings | None = None, scratch: Path | None = None
) -> Flask:
    """An ordinary Flask app, to which hooks, error handlers and routes can be added.

    By default it has the bundled models and the environment's settings. `scratch` is a folder that all
    workers share, so that a single-use token is spent for all of them.
    """
    models = models or open_models()
    settings = settings or Settings.from_environment()
    cds_hooks.check_settings(settings, models)
    canonical_base()  # a malformed one stops start-up

    app = Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    app.url_map.merge_slashes = False
    app.extensions[EXTENSION] = Service(models, settings, scratch)

    if settings.cors_origins:
        # First, because a browser sends no credentials with a preflight request.
        cors.allow(app, settings.cors_origins)
    if settings.audit_file:
        # Flask runs the last hook first, so an answer has its request id by the time it is audited.
        audit.register(app, Path(settings.audit_file).absolute())
    request_hooks.register(app)
    app.register_blueprint(status.health)
    for routes in (status, scoring, assess, tables, conformance, cds_hooks, dashboard):
        app.register_blueprint(routes.blueprint)
    return app
