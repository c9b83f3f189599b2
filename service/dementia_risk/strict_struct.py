"""The base of everything that a manifest or a recipe holds."""

import msgspec


class StrictStruct(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown key is refused: it is a misspelling, or a rule from a later release that we would ignore."""
