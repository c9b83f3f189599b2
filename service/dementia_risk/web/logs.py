"""JSON log lines on standard output. Nothing that a caller wrote in a path, query or body reaches them."""

import os
import random
import re
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from dementia_risk.web.exchange import Exchange, encode

# A caller's own id is kept only if it is a UUID or a trace id, and so cannot be a patient's name.
_OPAQUE_ID = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}")
_STANDARD_OUTPUT = 1


def request_id(offered: str | None) -> str:
    return (
        offered if offered and _OPAQUE_ID.fullmatch(offered) else random.getrandbits(128).to_bytes(16).hex()
    )


class RequestLine(msgspec.Struct, omit_defaults=True, gc=False):
    time: datetime
    event: str
    request_id: str
    caller: str | None
    method: str
    route: str
    status: int
    duration_ms: float
    models: dict[str, str]
    fault: Mapping[str, Any] | None = None


def write(event: str, **fields: Any) -> None:
    _write({"time": datetime.now(UTC), "event": event, **fields})


def write_request(exchange: Exchange, request_id: str, status: int, seconds: float) -> None:
    versions = {}
    for model in exchange.models_used:
        versions[model.manifest.id] = model.manifest.version
    method, duration_ms = exchange.environ["REQUEST_METHOD"], int(seconds * 1e5) / 100
    _write(
        RequestLine(
            datetime.now(UTC),
            "request",
            request_id,
            exchange.caller,
            method,
            exchange.route,
            status,
            duration_ms,
            versions,
            exchange.fault,
        )
    )


def _write(line: object) -> None:
    # One write keeps workers' lines whole. A full disk or a closed pipe must not cost a clinician an answer.
    try:
        os.write(_STANDARD_OUTPUT, encode(line) + b"\n")
    except OSError:
        return


def fault(error: BaseException) -> dict[str, Any]:
    """Where a bug struck, without its message, which may quote a patient's values."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"type": type(error).__name__, "at": [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]}
