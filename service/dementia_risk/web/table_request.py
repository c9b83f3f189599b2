"""Reads a request that sends a table: the file as the body, or a form that also says how to read it."""

import contextlib
import io
import zipfile
from collections import Counter
from typing import IO, Any, NamedTuple

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser

from dementia_risk.model.record_schema import echoed
from dementia_risk.web import bodies, limits, schemas
from dementia_risk.web.capacity import reserve_memory
from dementia_risk.web.problems import Problem, invalid

FORM = "multipart/form-data"
_PARTS = ("file", "columns", "corrections")
_PARTS_TAKEN = "The form takes the parts file, columns and corrections, each once."
_CORRECTIONS_FORM = 'corrections must be JSON such as [{"row": 2, "input": "mmse", "text": "22"}].'
_CORRECTION = schemas.Correction()


class TableRequest(NamedTuple):
    """A table, and what its sender said of it."""

    content: bytes
    column_file: bytes | None
    # Each has a `row`, an `input` and a `text`.
    corrections: list[dict[str, Any]]
    sheet: str | None
    as_of: str | None
    with_inputs: bool


def read_table_request(query: dict[str, Any]) -> TableRequest:
    """The current request's table, given its checked query."""
    body = bodies.read(limits.UPLOAD_BYTES)
    reserve_memory(limits.WORK_PER_FILE)
    parts = _form_parts(body) if request.mimetype.startswith("multipart/") else {"file": body}
    reserve_memory(_memory_to_read(parts["file"]))
    return TableRequest(
        content=parts["file"],
        column_file=parts.get("columns"),
        corrections=_corrections(parts["corrections"]) if parts.get("corrections") else [],
        sheet=query.get("sheet") or None,
        as_of=query.get("as_of"),
        with_inputs=query.get("echo") == "inputs",
    )


def _memory_to_read(content: bytes) -> int:
    """A workbook's sheet is held whole, so there the size once unzipped decides."""
    unzipped_bytes = 0
    with contextlib.suppress(Exception):  # it is no archive, or a damaged one that the reader will refuse
        unzipped_bytes = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    return max(limits.WORK_PER_FILE_BYTE * len(content), limits.WORK_PER_UNZIPPED_BYTE * unzipped_bytes)


def _form_parts(body: bytes) -> dict[str, bytes]:
    if request.mimetype != FORM:
        raise Problem("unsupported_media_type", f"Send the file itself as the body, or a form as {FORM}.")
    parser = FormDataParser(
        _in_memory, max_form_memory_size=limits.RECORD_BYTES, max_form_parts=limits.FORM_PARTS, silent=False
    )
    try:
        _, texts, files = parser.parse(io.BytesIO(body), FORM, len(body), dict(request.mimetype_params))
    except RequestEntityTooLarge as error:
        raise _too_large() from error
    except ValueError as error:
        raise Problem("malformed", "The form is cut short or lacks its boundary. Send it again.") from error

    parts = [(name, text.encode()) for name, text in texts.items(multi=True)]
    parts += [(name, file.read()) for name, file in files.items(multi=True)]
    for name, count in Counter(name for name, _ in parts).items():
        # A misspelt `corrections` would otherwise leave the wrong values in force.
        if name not in _PARTS or count > 1:
            raise invalid(echoed(name or ""), _PARTS_TAKEN)
    # A part with no filename has been decoded as UTF-8, which would spoil a workbook or another encoding.
    if "file" not in files:
        raise invalid("file", "The form has no file. Send the table as the part `file`, with a filename.")
    if any(len(content) > limits.RECORD_BYTES for name, content in parts if name != "file"):
        raise _too_large()
    return dict(parts)


def _in_memory(*args: Any, **kwargs: Any) -> IO[bytes]:
    """Werkzeug would put a large part, and so patients, in a temporary file."""
    return io.BytesIO()


def _too_large() -> Problem:
    return Problem(
        "too_large",
        f"The form has over {limits.FORM_PARTS} parts, or one of over {limits.RECORD_BYTES:,} bytes besides "
        "the table. Send less, and give the part `file` a filename.",
    )


def _corrections(part: bytes) -> list[dict[str, Any]]:
    try:
        document = bodies.parse(part)
    except Problem as problem:
        raise invalid("corrections", _CORRECTIONS_FORM) from problem
    if not isinstance(document, list):
        raise invalid("corrections", _CORRECTIONS_FORM)
    corrections = []
    for position, item in enumerate(document, start=1):
        correction, errors = schemas.check_body(_CORRECTION, item)
        if errors:
            fault = f"{errors[0]['input']}: {errors[0]['message']}"
            raise invalid("corrections", f"Correction {position}, {fault} {_CORRECTIONS_FORM}")
        corrections.append(correction)
    return corrections
