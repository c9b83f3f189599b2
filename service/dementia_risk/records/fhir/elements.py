"""The FHIR data types that resources are built from."""

from typing import Any

import msgspec


class Element(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    pass


class Coding(Element, frozen=True):
    system: str | None = None
    code: str | int | None = None
    display: str | None = None


class Concept(Element, frozen=True):
    coding: tuple[Coding, ...] | None = None
    text: str | None = None


class Identifier(Element, frozen=True):
    system: str | None = None
    value: str | None = None


class Reference(Element, frozen=True):
    reference: str | None = None
    identifier: Identifier | None = None
    display: str | None = None


class Period(Element, frozen=True):
    start: str | None = None
    end: str | None = None


class Quantity(Element, frozen=True):
    value: float | None = None
    comparator: str | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Range(Element, frozen=True):
    low: Quantity | None = None
    high: Quantity | None = None


class Ratio(Element, frozen=True):
    numerator: Quantity | None = None
    denominator: Quantity | None = None


class Narrative(Element, frozen=True):
    status: str | None = None
    div: str | None = None


class Meta(Element, frozen=True):
    version_id: Any = None
    last_updated: Any = None
    security: Any = None


class Resource(Element, frozen=True, tag_field="resourceType", tag=True):
    id: str | int | None = None
    meta: Meta | None = None
    # Any of these may reverse what the resource says, and we know none of them.
    modifier_extension: Any = None
    status: str | None = None
