"""The audit file: one FHIR AuditEvent a line. It names patients, so nothing of it goes to the log.

A view leaves in `g` what there is to record, and the event is written as the answer leaves:

- `assessment` and `inputs_given`, which are set wherever a patient is assessed;
- `user` and `patient`, where the EHR named them, and `ehr`, the FHIR server of a launch;
- `is_launch`, once a launch has admitted its clinician;
- `hook_outcome` and `card`, for the hook, and `feedback` for what became of cards.
"""

import os
import stat
import time
from pathlib import Path

import msgspec
from flask import Flask, Response, g, request

from dementia_risk.errors import SettingsError
from dementia_risk.outputs.audit_event import Call, Json, assessment_event, feedback_event
from dementia_risk.web import metrics
from dementia_risk.web.settings import PREFIX

_PRIVATE = 0o600
_LOG_DESCRIPTORS = (1, 2)
# A worker holds the lock for one write. Another program, such as a backup, may hold it for much longer.
_LOCK_SECONDS = 2


def register(app: Flask, path: Path) -> None:
    """Audits an app's answers in the file at `path`, or refuses a path that cannot be written."""
    try:
        _append(path, b"", _LOCK_SECONDS)
    except OSError as error:
        raise SettingsError(
            f"{PREFIX}AUDIT_FILE: {path} cannot be used: {error.strerror or error}. "
            "Name a file of its own, in a folder that the service may write to."
        ) from error

    patience = _LOCK_SECONDS

    @app.after_request
    def audit(response: Response) -> Response:
        nonlocal patience
        try:
            if events := _events(response):
                _append(path, msgspec.json.Encoder().encode_lines(events), patience)
                patience = _LOCK_SECONDS
        except TimeoutError:
            patience = 0  # until the lock is free again, nobody else is kept waiting
            metrics.AUDIT_FAILURES.inc()
        except Exception:  # whatever went wrong, the clinician still needs her answer
            metrics.AUDIT_FAILURES.inc()
        return response


def _events(response: Response) -> list[Json]:
    # The end of a launch reads the chart and shows the patient's name, before any assessment.
    is_launch = "is_launch" in g
    if not (is_launch or "assessment" in g or "hook_outcome" in g or "feedback" in g):
        return []
    call = Call(
        route=str(request.url_rule),
        status=response.status_code,
        request_id=response.headers["X-Request-Id"],
        caller=g.get("caller") or "unknown",
        user=g.get("user"),
        ehr=g.get("ehr"),
        inputs_given=g.get("inputs_given", ()),
    )
    if "feedback" in g:
        return [feedback_event(call, item) for item in g.feedback]
    assessment = g.get("assessment")
    patient = assessment.patient if assessment else None
    if not patient and g.get("patient"):
        patient = "Patient/" + g.patient.removeprefix("Patient/")
    if "hook_outcome" in g:
        shown = g.hook_outcome
    elif response.status_code != 200:
        shown = "refusal"
    else:
        shown = "launch" if is_launch else "assessment"
    return [assessment_event(call, patient, assessment, shown, g.get("card"))]


def _append(path: Path, lines: bytes, patience_seconds: float) -> None:
    """Adds all of the lines or none. The file is opened anew each time, and so may be rotated at any time."""
    # Without O_NONBLOCK, opening a pipe would wait for a reader.
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, _PRIVATE)
    try:
        _lock(descriptor, patience_seconds)
        before = os.fstat(descriptor)
        if not stat.S_ISREG(before.st_mode):
            raise OSError("it is not a regular file")
        if any(os.path.samestat(before, os.fstat(log)) for log in _LOG_DESCRIPTORS):
            raise OSError("the log is written there")
        # A site may give its log collector's group access, but never everyone.
        if before.st_mode & stat.S_IRWXO:
            os.fchmod(descriptor, _PRIVATE)
        if os.write(descriptor, lines) < len(lines):
            os.ftruncate(descriptor, before.st_size)  # half a line would spoil the next one too
            raise OSError("the disk is full")
    finally:
        os.close(descriptor)


def _lock(descriptor: int, patience_seconds: float) -> None:
    import fcntl  # Windows has none, and can still run the app without an audit file

    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise TimeoutError("another program keeps it locked") from None
            time.sleep(0.001)
