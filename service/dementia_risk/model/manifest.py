"""manifest.json: all that the service knows of a model besides its graph."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands, Probability
from dementia_risk.clinical.inputs import Histogram, Input
from dementia_risk.errors import ModelError
from dementia_risk.model.sequence.visits import SequenceRules
from dementia_risk.strict_struct import StrictStruct

FORMAT = 2
MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"
REPORT_FILE = "report.html"

# Ids appear in URLs, file names and metric labels.
ModelId = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)]
Exclusion = Literal["dementia", "signs_of_impairment"]


class Estimate(StrictStruct, frozen=True):
    """A figure and its 95% interval, whose bounds are null where unpublished."""

    value: float
    low: float | None = None
    high: float | None = None


class Outcome(StrictStruct, frozen=True, kw_only=True):
    kind: Literal["risk", "continuous"] = "risk"
    description: str
    # Null for an outcome that is present now.
    horizon_years: int | float | None = None
    unit: str | None = None
    # Share of outcomes that a continuous estimate's interval is built to cover.
    interval_coverage: float | None = None


class Population(StrictStruct, frozen=True):
    description: str
    excludes: tuple[Exclusion, ...] = ()


class Baseline(StrictStruct, frozen=True, kw_only=True):
    """Where contributions start from. `value` is the probability or estimate at the baseline score."""

    description: str
    score: float
    value: float


class Explanation(StrictStruct, frozen=True):
    method: str = "exact Shapley values"
    # Measured error of sampled contributions, as a share of their size; null where they are exact.
    relative_error: float | None = None


class CalibrationCurve(StrictStruct, frozen=True, kw_only=True):
    """The rate observed at each predicted risk: joined by lines, or `stepped` from each risk upwards."""

    method: str
    predicted: tuple[Probability, ...]
    observed: tuple[Probability, ...]
    low: tuple[Probability, ...] | None = None
    high: tuple[Probability, ...] | None = None
    stepped: bool = False

    def __post_init__(self) -> None:
        lengths = {len(points) for points in (self.predicted, self.observed, self.low, self.high) if points}
        if not self.observed or len(lengths) != 1 or list(self.predicted) != sorted(self.predicted):
            raise ValueError("the calibration curve needs lists of one length, in order of predicted risk")


class AgeRate(StrictStruct, frozen=True, kw_only=True):
    """The rate seen from `from_age` up to the next group, for a model whose data had no ages."""

    from_age: float
    ages: str
    observed: Probability
    low: Probability
    high: Probability


class Validation(StrictStruct, frozen=True, kw_only=True):
    level: Literal["internal", "external", "published"]
    summary: str
    people: int | None = None
    events: int | None = None
    metrics: dict[str, Estimate] = {}


class Credit(StrictStruct, frozen=True, kw_only=True):
    source: str
    terms: str | None = None
    simulated: bool = False


class Manifest(StrictStruct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: ModelId
    version: str
    title: str
    # Models that share a question can be set side by side.
    question: str
    graph_sha256: str
    # A sequence model takes a timeline of coded events besides its `inputs`, as `sequence` describes.
    input_kind: Literal["table", "sequence"] = "table"
    sequence: SequenceRules | msgspec.UnsetType = msgspec.UNSET
    method: str
    # False for a score whose authors advise against clinical use. It answers, but never leads.
    clinical_use: bool = True
    outcome: Outcome
    # The years at which the graph gives the risks of dementia and of death. Empty if it has no curve.
    curve_years: tuple[int | float, ...] = ()
    # Models with one family are one fit, read at different horizons. This is its title.
    family: str | None = None
    # True for a model of age and sex alone. It has no bands, and leads only where no other five-year one can.
    population_average: bool = False
    population: Population
    inputs: tuple[Input, ...]
    # How many predictors a record may lack at once; null for any that are optional.
    most_missing: int | None = None
    baseline: Baseline
    explanation: Explanation = Explanation()
    population_risk: Probability | None = None
    risk_distribution: Histogram | None = None
    calibration: CalibrationCurve | None = None
    bands: Bands | None = None
    age_rates: tuple[AgeRate, ...] = ()
    validation: Validation
    # Cautions are repeated in every result; limits are the full list.
    cautions: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    data: Credit

    def __post_init__(self) -> None:
        names = {rule.name for rule in self.inputs}
        if len(names) != len(self.inputs):
            raise ValueError("an input is listed twice")
        if (self.input_kind == "sequence") != bool(self.sequence):
            raise ValueError("`sequence` goes with the `input_kind` of that name, which needs it")
        if self.goes_by_age and not any(rule.name == "age" and not rule.optional for rule in self.inputs):
            raise ValueError("rates by age and a withheld `low` band need `age` as a required input")

    @property
    def goes_by_age(self) -> bool:
        """Whether what is said of a risk depends on the patient's age."""
        return bool(self.age_rates or (self.bands and self.bands.low_withheld_from_age is not None))

    @property
    def predictors(self) -> list[Input]:
        """The inputs that the graph takes, in the order of its columns."""
        return [rule for rule in self.inputs if rule.role == "predictor"]


def read_manifest(folder: Path) -> Manifest:
    """Reads a folder's manifest of any released format, with the version that its content earns."""
    try:
        text = (folder / MANIFEST_FILE).read_bytes()
        stored_format = msgspec.json.decode(text, type=dict).get("format")
        if stored_format not in range(1, FORMAT + 1):
            raise ModelError(
                f"Model {folder} has the unknown format {stored_format!r}; this release reads formats 1 to "
                f"{FORMAT}. Upgrade dementia-risk, or train the model again."
            )
        manifest = replace(msgspec.json.decode(text, type=Manifest), version=version_of(text))
    except (OSError, UnicodeDecodeError, RecursionError, msgspec.DecodeError) as error:
        raise ModelError(
            f"Model {folder} has no usable {MANIFEST_FILE}: {error}. Restore the folder from its source."
        ) from error
    if stored_format == 1:
        return replace(
            manifest, format=FORMAT, clinical_use=not warns_against_clinical_use(manifest.cautions)
        )
    return manifest


def version_of(manifest_json: bytes) -> str:
    """The manifest's own label, then a digest of all that it says, the graph's checksum included.

    So an edited manifest gets a new version, while one that was only indented differently keeps its own.
    """
    document = msgspec.json.decode(manifest_json)
    label = document["version"].partition("+")[0]
    digest = hashlib.sha256(msgspec.json.encode(document | {"version": label})).hexdigest()
    return f"{label}+{digest[:8]}"


def warns_against_clinical_use(cautions: Iterable[str]) -> bool:
    """Format 1 had no `clinical_use`. Its UKBDRS recipes and folders say the same in a caution."""
    return any("warn against clinical use" in caution for caution in cautions)
