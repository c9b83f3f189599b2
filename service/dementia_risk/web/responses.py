"""Answers and their media types. msgspec writes the JSON, since manifests and results are its types."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from flask import Response, request

JSON = "application/json"
FHIR_JSON = "application/fhir+json"
PROBLEM_JSON = "application/problem+json"
CSV = "text/csv"
EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_GZIP_LEVEL = 5
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


def json_response(document: Any, content_type: str = JSON) -> Response:
    """A response that holds the document as JSON."""
    return Response(msgspec.json.encode(document), content_type=content_type)


def streamed_json(members: Mapping[str, Any], name: str, chunks: Iterable[Sequence[Any]]) -> Response:
    """`{...members, name: [...]}`, written a chunk of the list at a time.

    The members have the first line and each item a line of its own, so that a client can parse as it reads.
    """

    def pieces() -> Iterator[bytes]:
        yield msgspec.json.encode({**members, name: []}).removesuffix(b"]}") + b"\n"
        separator = b""
        for chunk in chunks:
            if chunk:
                yield separator + b",\n".join(map(msgspec.json.encode, chunk))
                separator = b",\n"
        yield b"\n]}"

    return Response(pieces(), content_type=JSON)


def compress_if_accepted(response: Response) -> None:
    """Gzips a streamed answer, piece by piece, for a caller who accepts that."""
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"]:
        response.response = _gzipped(response.iter_encoded())
        response.content_encoding = "gzip"


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    for piece in pieces:
        yield packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()
