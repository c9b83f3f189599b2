"""Reads bodies within the limits, and parses them keeping what others drop: repeated keys, NaN, Infinity."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from flask import request

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.record_schema import MOST_UNKNOWN_NAMES, echoed
from dementia_risk.model.result import InputError
from dementia_risk.web import limits
from dementia_risk.web.capacity import reserve_memory
from dementia_risk.web.problems import Problem

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))
_NOT_STRUCTURE_OR_ESCAPE = _NOT_STRUCTURE.translate(None, b"\\/bfnrtu")
_STRING = re.compile(rb'"[^"]*"')
_DEPTH_STEPS = bytes.maketrans(b'[{]},"', b"\x01\x01\xff\xff\0\0")


class RepeatedKeys(dict[str, Any]):
    """An object that gave some keys twice. Which value was meant is a guess, so a view refuses it."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else RepeatedKeys(pairs)


_decoder = json.JSONDecoder(object_pairs_hook=_object)


def read(limit_bytes: int) -> bytes:
    """The current request's body. One that declares itself too large is refused before it is sent."""
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise Problem("unsupported_media_type", "Send the body without a Content-Encoding.")
    declared_bytes = request.content_length
    if declared_bytes is None:
        # Flask stops reading a chunked body at this length without an error, so one byte more tells.
        request.max_content_length = limit_bytes + 1
    if (declared_bytes or 0) <= limit_bytes:
        body = request.get_data()
        if len(body) <= limit_bytes:
            reserve_memory(limits.WORK_PER_BYTE * len(body))
            return body
    raise Problem("too_large", f"The body is over this route's limit of {limit_bytes:,} bytes. Send less.")


def read_json(limit_bytes: int) -> bytes:
    """The current request's body, within every limit on JSON and ready for a decoder."""
    body = read(limit_bytes)
    check_structure(body)
    return without_mark(body)


def parse(body: bytes) -> Any:
    """A body as Python values, in which an object that repeats a key is a `RepeatedKeys`."""
    check_structure(body)
    try:
        return _decoder.decode(without_mark(body).decode())
    except ValueError as error:
        raise Problem("malformed", f"The body is not JSON in UTF-8: {error}.") from error


def repeated_key_errors(members: dict[str, Any], rules: Iterable[Input] = ()) -> list[InputError]:
    """An error for each key that a parsed object gave twice. `rules` let it say what an input takes."""
    if not isinstance(members, RepeatedKeys):
        return []
    allowed = {rule.name: rule.allowed for rule in rules}
    errors: list[InputError] = []
    for name in map(echoed, members.repeated[:MOST_UNKNOWN_NAMES]):
        form = f", as {allowed[name]}" if name in allowed else ""
        errors.append({"input": name, "message": f"{name} is given more than once. Give it once{form}."})
    return errors


def without_mark(body: bytes) -> bytes:
    """Windows tools begin a UTF-8 file with a byte-order mark."""
    return body.removeprefix(codecs.BOM_UTF8)


def check_structure(body: bytes) -> None:
    """Refuses JSON that is too deep or has too many parts, and reserves the memory to build the rest."""
    if len(body) <= limits.INLINE_BYTES and body.count(b"{") + body.count(b"[") <= limits.JSON_DEPTH:
        return
    parts = count_parts(body)
    reserve_memory(limits.WORK_PER_BYTE * len(body) + limits.WORK_PER_JSON_PART * parts)


def count_parts(body: bytes) -> int:
    """The brackets and commas, found without building any of the JSON. Too many, or too deep, is refused."""
    if b"\\" in body:
        # Thinning the text first makes the two searches several times quicker.
        body = body.translate(None, _NOT_STRUCTURE_OR_ESCAPE).replace(b"\\\\", b"").replace(b'\\"', b"")
    # Most strings hold no punctuation and so shrink to a pair of quotes, which is quicker to drop.
    skeleton = body.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    skeleton = _STRING.sub(b"", skeleton, count=limits.JSON_PARTS)
    if len(skeleton) > limits.JSON_PARTS:
        raise Problem("too_large", f"The JSON has over {limits.JSON_PARTS:,} parts. Send less at a time.")
    steps = np.frombuffer(skeleton.translate(_DEPTH_STEPS, b","), np.int8)
    if steps.cumsum(dtype=np.int32).max(initial=0) > limits.JSON_DEPTH:
        raise Problem("malformed", f"The JSON is nested more than {limits.JSON_DEPTH} deep. Flatten it.")
    return len(skeleton)
