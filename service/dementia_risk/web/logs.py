"""JSON log lines on standard output. Nothing that a caller wrote in a path, query or body reaches them."""

import random
import re
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

from dementia_risk.web import outlets

# A caller's own id is kept only if it is a UUID or a trace id, and so cannot be a patient's name.
_OPAQUE_ID = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}")


def request_id(offered: str | None) -> str:
    """The caller's own id if it is safe to log, or else a new one."""
    return offered if offered and _OPAQUE_ID.fullmatch(offered) else random.randbytes(16).hex()


def write(event: str, **fields: Any) -> None:
    """Writes one JSON line."""
    line = msgspec.json.encode({"time": datetime.now(UTC), "event": event, **fields})
    outlets.OUTPUT.send(line + b"\n")


def fault(error: BaseException) -> dict[str, Any]:
    """Where a bug struck, without its message, which may quote a patient's values."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"type": type(error).__name__, "at": [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]}
