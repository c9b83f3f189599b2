"""The codes that a sequence model knows. It is kept in the graph's metadata, under the graph's checksum."""

from dementia_risk.model.sequence.visits import Domain
from dementia_risk.strict_struct import StrictStruct

CODEBOOK_KEY = "codebook"
# In `reads`: a concept that training met and chose not to use, such as a drug outside the recipe's classes.
UNUSED = -1


class Code(StrictStruct, frozen=True):
    concept_id: int
    domain: Domain
    name: str | None = None


class Markers(StrictStruct, frozen=True, kw_only=True):
    """Concept ids, descendants included, that decide who is scored and what is said."""

    outcome: tuple[int, ...]
    dementia: tuple[int, ...]
    dementia_drugs: tuple[int, ...]
    impairment: tuple[int, ...]
    # If any are listed, the model is only for people who have had one.
    entry: tuple[int, ...] = ()


class Codebook(StrictStruct, frozen=True, kw_only=True):
    # The graph takes positions in this list.
    codes: tuple[Code, ...]
    # By concept id, the positions that it is read as.
    reads: dict[int, tuple[int, ...]]
    markers: Markers
    # By FHIR system and code, the concept ids. Where a record has several codes, the first system decides.
    code_map: dict[str, dict[str, tuple[int, ...]]] = {}
