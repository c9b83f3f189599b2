"""`dementia-risk serve`"""

import contextlib
import os
import resource
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

from dementia_risk.commands.models import models_option

# Each worker holds its own batches, so memory grows with their number. A large machine can ask for more.
MOST_DEFAULT_WORKERS = 4


def _option(name: str, **details: Any) -> Any:
    variable = "DEMENTIA_RISK_" + name.removeprefix("--").upper().replace("-", "_")
    return click.option(name, envvar=variable, show_envvar=True, show_default=True, **details)


@click.command()
@models_option
@_option("--host", default="127.0.0.1", help="Any address but loopback needs DEMENTIA_RISK_API_KEYS.")
@_option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes any free port.")
@_option("--workers", default=min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS), type=click.IntRange(1))
@_option("--tls-cert", type=click.Path(path_type=Path), help="A PEM certificate chain, to serve HTTPS.")
@_option("--tls-key", type=click.Path(path_type=Path), help="Its PEM private key.")
def serve(**options: Any) -> None:
    """Serve the models over HTTP. SIGHUP reloads them; SIGTERM lets requests finish."""
    _fill_closed_streams()
    _allow_many_connections()
    master = os.getpid()
    # It is made when it is first needed, so that a full disk does not stop start-up.
    scratch = _temporary_folder() / f"dementia-risk-{secrets.token_hex(8)}"
    try:
        from dementia_risk.web import shared_counts

        shared_counts.share(options["workers"])  # before the next import defines the metrics
        from dementia_risk.web.server import processes as server

        server.run(server.Options(scratch=scratch, **options))
    finally:
        # Workers leave through here too.
        if os.getpid() == master:
            shutil.rmtree(scratch, ignore_errors=True)


def _fill_closed_streams() -> None:
    """Otherwise the next file or socket to be opened would take the stream's number, and get the log."""
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:
            # This takes the lowest free number. It is read-only, so that log lines count as lost.
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)


def _temporary_folder() -> Path:
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:  # none has room at the moment
        return Path(os.environ.get("TMPDIR") or "/tmp")


def _allow_many_connections() -> None:
    # The usual soft limit of 1,024 files would let that many idle sockets lock everyone else out.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):  # macOS refuses its own unlimited hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
