"""Strategies that damage a small, sound sample while keeping most of its structure."""

import copy
import gzip
import io
import json
import os
import re
import zipfile
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dementia_risk.errors import DementiaRiskError

NUMBERS = [0, -1, 0.5, -0.0, 5e-324, 1e39, 1e308, -1e308, 2**31, 2**63, -(2**63) - 1, 10**400]
NUMBERS += [float("nan"), float("inf")]
WORDS = [
    *map(str, NUMBERS),
    *["", " ", ".", "-", "NA", "null", "true", "1e999", "1_0", "0x10", "1,5", "1,234", "2²", "٣", "9" * 5000],
    *["0000", "0001-01-01", "9999", "9999-12-31", "2021-02-30", "2021-03", "0001-01-01T00:00:00+23:59"],
    *["*", "^.*$", "^($", "{}", "[", "#", "'", '"', "\\", "\0", "\ufeff", "\u2028", "é", "a" * 140_000],
    *["id", "session", "name", "\0problem", "(column 1)", "Patient/", "&a [*a]", "!!binary a", "? [a]"],
]
BYTES = [
    b"",
    b"\0",
    b"\xff",
    b"\xc3",
    b"\x81",
    b"\r",
    b"\n",
    b"\t",
    b",",
    b";",
    b'"',
    b"\xff\xfe",
    b"[" * 3000,
]
VALUES = st.sampled_from([None, True, [], {}, [None], [[]], [{}], {"": None}, "\ud800", *NUMBERS, *WORDS])


def fuzz(examples, *strategies):
    """A few seeded examples. FUZZ_EXAMPLES=5000 runs that many, and new ones each time."""
    longer = int(os.environ.get("FUZZ_EXAMPLES", 0))
    run = settings(
        max_examples=longer or examples, derandomize=not longer, suppress_health_check=list(HealthCheck)
    )
    return lambda test: run(given(*strategies)(test))


def refusals():
    """Our own errors name a cause. Any other exception is a finding."""
    return suppress(DementiaRiskError)


def _members(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _members(node[key])


@st.composite
def damaged_tree(draw, document):
    """Members at any depth replaced, removed, renamed or copied from elsewhere."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(1, 3))):
        members = st.sampled_from(list(_members(document)) or [([None], 0)])
        node, key = draw(members)
        action = draw(st.sampled_from(["replace", "replace", "replace", "copy", "remove", "rename"]))
        if action == "replace":
            node[key] = copy.deepcopy(draw(VALUES))
        elif action == "copy":
            other, at = draw(members)
            node[key] = copy.deepcopy(other[at])
        elif action == "rename" and isinstance(node, dict):
            node[draw(st.sampled_from(["\ud800", *WORDS]))] = node.pop(key)
        else:
            del node[key]
    return document


@st.composite
def damaged_bytes(draw, content):
    start = draw(st.sampled_from(range(len(content) + 1)))
    lost = draw(st.sampled_from([1, 1, 0, 4, len(content)]))
    return (
        content[:start]
        + draw(st.sampled_from(BYTES) | st.binary(min_size=1, max_size=1))
        + content[start + lost :]
    )


@st.composite
def damaged_text(draw, text):
    """As bytes, with words or lines replaced, removed or repeated, and at times an odd byte."""
    for _ in range(draw(st.integers(1, 3))):
        pieces = re.findall(draw(st.sampled_from([r"[\w.-]+|\W", r"[\w.-]+|\W", r".*\n?"])), text) or [""]
        filled = st.sampled_from([at for at, piece in enumerate(pieces) if piece != " "] or [0])
        at = draw(filled)
        others = st.sampled_from(["", pieces[at] * 2, pieces[draw(filled)]])
        pieces[at] = draw(st.sampled_from(WORDS) | others)
        text = "".join(pieces)
    return draw(st.just(text.encode()) if draw(st.integers(0, 4)) < 4 else damaged_bytes(text.encode()))


def damaged_json(document):
    trees = damaged_tree(document).map(lambda tree: json.dumps(tree).encode())
    return st.booleans().flatmap(lambda as_text: damaged_text(json.dumps(document)) if as_text else trees)


def damaged_lines(documents):
    trees = damaged_tree(documents).map(lambda tree: json_lines(tree).encode())
    return trees | damaged_text(json_lines(documents))


def damaged_file(text):
    """Damaged text, or sound text in a damaged gzip."""
    packed = gzip.compress(text.encode(), mtime=0)
    return st.integers(0, 7).flatmap(lambda n: damaged_bytes(packed) if n == 7 else damaged_text(text))


def one_damaged(files, damage=damaged_file):
    """Texts by file name, as bytes of which one is damaged."""
    sound = {name: text.encode() for name, text in files.items()}
    return st.one_of(
        damage(text).map(lambda content, name=name: sound | {name: content}) for name, text in files.items()
    )


def json_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in files.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def saved(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder
