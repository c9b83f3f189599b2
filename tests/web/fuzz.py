"""Strategies for awkward JSON."""

import copy

from hypothesis import strategies as st

TRICKY_TEXT = st.text('[]{},"\\a', max_size=6)
JSON_VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
    max_leaves=10,
)


@st.composite
def damaged(draw, document):
    """The document with one member, at any depth, replaced or removed."""
    document = node = copy.deepcopy(document)
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and draw(st.integers(0, 4))):
            break
        node = node[key]
    if draw(st.integers(0, 4)):
        node[key] = draw(JSON_VALUES | st.sampled_from(["", "\ud800", "..", "http://[", 10**30]))
    else:
        del node[key]
    return document
