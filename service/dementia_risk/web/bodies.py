"""Parses JSON bodies within the limits, and keeps what other parsers drop: repeated keys, NaN, Infinity."""

import codecs
import json
import re
from collections import Counter
from typing import Any

import msgspec
import numpy as np

from dementia_risk.web import limits
from dementia_risk.web.exchange import encode
from dementia_risk.web.problems import Problem

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))
_NOT_STRUCTURE_OR_ESCAPE = _NOT_STRUCTURE.translate(None, b"\\/bfnrtu")
_STRING = re.compile(rb'"[^"]*"')
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_DEPTH_STEPS = bytes.maketrans(b'[{]},"', b"\x01\x01\xff\xff\0\0")


class RepeatedKeys(dict[str, Any]):
    """An object that gave some keys twice. Which value was meant is a guess, so a view refuses it."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else RepeatedKeys(pairs)


_careful_decoder = json.JSONDecoder(object_pairs_hook=_object)
_decode = msgspec.json.Decoder().decode


def parse(body: bytes) -> Any:
    check_structure(body)
    body = without_mark(body)
    # Each member has a colon, so one is lost with each repeated key. An escaped colon could hide that.
    if not _ESCAPED_COLON.search(body):
        try:
            document = _decode(body)
        except ValueError:
            pass
        else:
            if body.count(b":") == encode(document).count(b":"):
                return document
            del document
    # Five times slower, but it can say which key was repeated, and which input is NaN.
    try:
        return _careful_decoder.decode(body.decode())
    except ValueError as error:
        raise malformed(error) from error


def without_mark(body: bytes) -> bytes:
    """Windows tools begin a UTF-8 file with a byte-order mark."""
    return body.removeprefix(codecs.BOM_UTF8)


def malformed(error: ValueError) -> Problem:
    return Problem("malformed", f"The body is not JSON in UTF-8: {error}.")


def check_structure(body: bytes) -> None:
    """Refuses JSON that is too deep or has too many parts, without building any of it."""
    if len(body) <= limits.INLINE_BYTES and body.count(b"{") + body.count(b"[") <= limits.JSON_DEPTH:
        return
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
