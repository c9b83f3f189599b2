"""gunicorn, set up so that a stop, a reload or a lost worker never yields a wrong or mixed answer."""

import gc
import socket
import ssl
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from prometheus_client.multiprocess import mark_process_dead
from uvicorn_worker import UvicornWorker

from dementia_risk.errors import DementiaRiskError, SettingsError
from dementia_risk.model.catalog import open_models
from dementia_risk.model.model import Model
from dementia_risk.web import logs, metrics
from dementia_risk.web.app import create_app
from dementia_risk.web.server.adapter import Adapter
from dementia_risk.web.server.connection import Connection
from dementia_risk.web.service import EXTENSION
from dementia_risk.web.settings import PREFIX, Settings, is_loopback

# Longer than the 60 seconds of common load balancers, so that they close first and never hit a closed socket.
KEEP_ALIVE_SECONDS = 75
GRACEFUL_SECONDS = 30


class Options(NamedTuple):
    models_dir: Path | None
    host: str
    port: int
    workers: int
    tls_cert: Path | None
    tls_key: Path | None
    scratch: Path  # an empty folder that the workers share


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
    print(f"Serving {len(server.release.versions)} models at {server.url}", file=sys.stderr, flush=True)
    logs.write("started", url=server.url, models=server.release.versions)
    _Master(server).run()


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
        self._settings = settings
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
            create_app(open_models(options.models_dir), self._settings, options.scratch), tls
        )
        self.callable = None

    def load(self) -> Adapter:
        return Adapter(self.release.app, self._settings.stall_seconds)

    def load_config(self) -> None:
        config = {
            "bind": f"fd://{self._descriptor}",
            "workers": self._options.workers,
            "worker_class": _Worker,
            "preload_app": True,
            "keepalive": KEEP_ALIVE_SECONDS,
            "graceful_timeout": GRACEFUL_SECONDS,
            "control_socket_disable": True,
            "loglevel": "warning",
            "child_exit": lambda _, worker: mark_process_dead(worker.pid),
        }
        for name, value in config.items():
            self.cfg.set(name, value)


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
        "lifespan": "off",
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        # Busy keep-alive clients are told to reconnect before their connections close.
        "timeout_lame_duck": 1,
    }

    def run(self) -> None:
        """Serves until the master process is stopped."""
        release: Release = self.app.release
        if tls := release.tls:
            self.config.ssl_context_factory = lambda *_: tls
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
