"""`dementia-risk serve`"""

import contextlib
import os
import resource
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
    _allow_many_connections()
    master = os.getpid()
    scratch = Path(tempfile.mkdtemp(prefix="dementia-risk-"))
    # prometheus_client reads this when it is imported. A new folder holds no counts of an earlier run.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(scratch)
    try:
        from dementia_risk.web.server import processes as server

        server.run(server.Options(scratch=scratch, **options))
    finally:
        # Workers leave through here too.
        if os.getpid() == master:
            shutil.rmtree(scratch, ignore_errors=True)


def _allow_many_connections() -> None:
    # The usual soft limit of 1,024 files would let that many idle sockets lock everyone else out.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):  # macOS refuses its own unlimited hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
