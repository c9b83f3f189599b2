"""gunicorn, set up so that a stop, a reload or a lost worker never yields a wrong or mixed answer."""

import asyncio
import contextlib
import gc
import math
import os
import socket
import ssl
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from uvicorn_worker import UvicornWorker

from dementia_risk.errors import DementiaRiskError, SettingsError
from dementia_risk.model.catalog import open_models
from dementia_risk.model.model import Model
from dementia_risk.web import logs, metrics, outlets, shared_counts
from dementia_risk.web.app import create_app
from dementia_risk.web.server.adapter import Adapter
from dementia_risk.web.server.connection import Connection
from dementia_risk.web.service import EXTENSION
from dementia_risk.web.settings import PREFIX, Settings, is_loopback

# Longer than the 60 seconds of common load balancers, so that they close first and never hit a closed socket.
KEEP_ALIVE_SECONDS = 75
# Beyond `stop_seconds`, for a worker to take its last requests, log those that it cuts, and end by itself.
LEAVING_SECONDS = 4
# gunicorn makes a file for each worker's heartbeat. Unlike the temporary folder, this one is not cleaned.
_SHARED_MEMORY = "/dev/shm"


class Options(NamedTuple):
    models_dir: Path | None
    host: str
    port: int
    workers: int
    tls_cert: Path | None
    tls_key: Path | None
    scratch: Path  # a folder that the workers share, and make if they need it


class Release(NamedTuple):
    """All that is read from disk. The master checks it once, and every worker inherits the same one."""

    app: Flask
    tls: ssl.SSLContext | None

    @property
    def models(self) -> Mapping[str, Model]:
        return self.app.extensions[EXTENSION].models

    @property
    def versions(self) -> dict[str, str]:
        return {model_id: model.manifest.version for model_id, model in self.models.items()}


def run(options: Options) -> None:
    """Serves until the master process is stopped."""
    settings = Settings.from_environment()
    require_authentication(options.host, settings)
    server = _Server(options, settings)
    master = os.getpid()
    outlets.start()
    try:
        with contextlib.redirect_stderr(outlets.ERRORS):
            print(f"Serving {len(server.release.versions)} models at {server.url}", file=sys.stderr)
            logs.write("started", url=server.url, models=server.release.versions)
            _Master(server).run()
    finally:
        if os.getpid() == master:
            outlets.finish()


def require_authentication(host: str, settings: Settings) -> None:
    """Refuses to listen beyond this machine without any credentials configured."""
    if not is_loopback(host) and not settings.authenticates:
        raise SettingsError(
            f"Anyone who can reach {host or 'this machine'} could use the service. Set {PREFIX}API_KEYS "
            "(or a token issuer), or leave --host at 127.0.0.1."
        )


class _Server(BaseApplication):
    def __init__(self, options: Options, settings: Settings) -> None:
        self._options = options
        self.settings = settings
        self.read_release()
        listener = _listen(options.host, options.port)
        host = f"[{options.host}]" if ":" in options.host else options.host
        self.url = f"{'https' if self.release.tls else 'http'}://{host}:{listener.getsockname()[1]}"
        self._descriptor = listener.detach()
        super().__init__()

    def read_release(self) -> None:
        options = self._options
        tls = _tls_context(options.tls_cert, options.tls_key)
        self.release = Release(
            create_app(open_models(options.models_dir), self.settings, options.scratch), tls
        )
        self.callable = None

    def load(self) -> Adapter:
        return Adapter(self.release.app, self.settings.stall_seconds)

    def load_config(self) -> None:
        config = {
            "bind": f"fd://{self._descriptor}",
            "workers": self._options.workers,
            "worker_class": _Worker,
            "preload_app": True,
            "keepalive": KEEP_ALIVE_SECONDS,
            "graceful_timeout": math.ceil(self.settings.stop_seconds) + LEAVING_SECONDS,
            "control_socket_disable": True,
            "loglevel": "warning",
            "worker_tmp_dir": _SHARED_MEMORY if os.access(_SHARED_MEMORY, os.W_OK) else None,
            "pre_fork": _before_fork,
            "post_fork": _after_fork,
            "child_exit": lambda _, worker: worker.slot.clear_gauges(),
        }
        for name, value in config.items():
            self.cfg.set(name, value)


def _before_fork(master: Arbiter, worker: "_Worker") -> None:
    worker.slot = shared_counts.free_slot([other.slot for other in master.WORKERS.values()])


def _after_fork(master: Arbiter, worker: "_Worker") -> None:
    shared_counts.write_to(worker.slot)
    outlets.start()


class _Master(Arbiter):
    def handle_hup(self) -> None:
        """The running workers are replaced only once the new models, keys and certificate have opened."""
        try:
            self.app.read_release()
        except Exception as error:
            reason = str(error) if isinstance(error, DementiaRiskError) else repr(error)
            metrics.REFUSED_RELOADS.inc()
            logs.write("reload_refused", reason=reason, models=self.app.release.versions)
            return
        super().handle_hup()
        gc.collect()
        logs.write("reloaded", models=self.app.release.versions)


class _Worker(UvicornWorker):
    CONFIG_KWARGS: dict[str, Any] = {
        "loop": "uvloop",
        "http": Connection,
        "ws": "none",
        "interface": "asgi3",
        "lifespan": "on",
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        # Busy keep-alive clients are told to reconnect before their connections close.
        "timeout_lame_duck": 1,
    }
    slot: shared_counts.Slot
    _next_heartbeat: asyncio.TimerHandle | None = None

    async def callback_notify(self) -> None:
        """Starts the heartbeat. uvicorn's own ends while requests finish, and gunicorn then kills us."""
        if self._next_heartbeat is None:
            self._beat()

    def _beat(self) -> None:
        self.notify()
        self._next_heartbeat = asyncio.get_running_loop().call_later(1, self._beat)

    def run(self) -> None:
        """Serves until the master process is stopped."""
        release: Release = self.app.release
        if tls := release.tls:
            self.config.ssl_context_factory = lambda *_: tls
        self.config.timeout_graceful_shutdown = self.app.settings.stop_seconds
        metrics.announce(release.models.values())
        # The collector would copy the master's pages by visiting them.
        gc.freeze()
        # The loop waits this long for a busy thread after each system call; the default is 5 ms.
        sys.setswitchinterval(0.0005)
        super().run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host} port {port}: {error}. Change --host or --port."
        ) from error


def _tls_context(cert: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if cert is None and key is None:
        return None
    if cert is None or key is None:
        raise SettingsError("TLS needs both --tls-cert and --tls-key.")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key, password="")  # never stop to ask for a passphrase
    except OSError as error:
        raise SettingsError(
            f"TLS cannot use the certificate {cert} with the key {key}: {error}. "
            "Give a matching pair of PEM files, with the key unencrypted."
        ) from error
    return context
