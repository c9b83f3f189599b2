"""Reads the rows of the cohort's table that the recipe asks for, and joins each modality's file by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.headers import header_key
from dementia_risk.model.manifest import Manifest
from dementia_risk.records.genotypes.model_inputs import read_variants, variants_of
from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.measures import read_measures
from dementia_risk.records.tables import SheetNeeded, read_described_table
from dementia_training.cohort.charts import Charts
from dementia_training.cohort.cohort import Block, Rows, Step
from dementia_training.cohort.columns import Columns, as_codes
from dementia_training.cohort.genotypes import GenotypeBlock
from dementia_training.cohort.groups import required_labels
from dementia_training.errors import CohortError, RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.inputs import Bounds, Condition, Modality, is_pattern, matches


@dataclass
class Joined:
    frame: pl.DataFrame
    # Where each row stood in the cohort's table, and the steps from that table to these rows.
    table_rows: Rows
    flow: list[Step]
    # The headers of each modality that has a file; under None, those of the cohort's table.
    headers: dict[str | None, list[str]]
    blocks: list[Block] = field(default_factory=list)
    # How the files were read, where that is not plain.
    notes: list[str] = field(default_factory=list)
    # The cohort's table before any row was left out.
    whole_table: pl.DataFrame = field(init=False)

    def __post_init__(self) -> None:
        self.whole_table = self.frame

    def keep(self, rows: NDArray[np.bool_], reason: str) -> None:
        if not rows.all():
            self.frame, self.table_rows = self.frame.filter(rows), self.table_rows[rows]
            self.blocks = [block.subset(np.flatnonzero(rows)) for block in self.blocks]
            self.flow.append(Step(reason, len(self.frame)))


def read_joined(
    recipe: Recipe, data: Path | pl.DataFrame | Charts, wanted: Sequence[str], model: Manifest | None
) -> Joined:
    """A modality's `file` is found from the folder of `data`."""
    if recipe.omop:
        raise RecipeError(
            f"{recipe.id} describes an OMOP cohort, and this needs a table. `train --study` sets the "
            "sequence models side by side."
        )
    folder = data.parent if isinstance(data, Path) else Path()
    if isinstance(data, Charts):
        frame, steps, notes = data.cohort_for(recipe, model)
    elif isinstance(data, Path):
        frame, sheet, notes = _read(data, [*wanted, *recipe.where], folder, recipe)
        steps = [(f"Rows in the table (sheet {sheet})" if sheet else "Rows in the table", len(frame))]
    else:
        frame, steps, notes = data, [("Rows in the table", len(data))], []
    flow = [Step(*step) for step in steps]
    joined = Joined(frame, np.arange(len(frame)), flow, {None: frame.columns}, notes=list(notes))
    for name, condition in recipe.where.items():
        joined.keep(_meets(joined.frame, {name: condition}), f"Left out by `where` on {name}")
        if joined.frame.is_empty():
            raise CohortError(f"No row meets `where` on {name}. See how the table spells its values.")
    for name, modality in recipe.modalities.items():
        if modality.file:
            person = modality.person or recipe.person
            assert person
            people = required_labels(Columns(joined.frame, [person], joined.table_rows), person, "a person")
            if modality.genotypes:
                _join_genotypes(joined, name, modality, folder / modality.file, people, model)
            else:
                _join_table(joined, name, modality, folder, people, person)
    return joined


def _read(
    path: Path, wanted: Sequence[str], folder: Path, spec: Recipe | Modality
) -> tuple[pl.DataFrame, str | None, list[str]]:
    """A file's rows, the sheet that they came from, and the reader's notes."""
    measures = read_measures(path, folder / spec.probes if spec.probes else None)
    if measures is not None:
        return measures, None, []
    try:
        frame, table = read_described_table(path, wanted, sheet=spec.sheet)
    except SheetNeeded as error:
        owner = "recipe" if isinstance(spec, Recipe) else "modality"
        raise RecipeError(f"{error} The {owner}'s key for that is `sheet`.") from error
    return frame, table.sheet, table.notes


def _meets(frame: pl.DataFrame, where: Mapping[str, Condition]) -> NDArray[np.bool_]:
    columns, meets = Columns(frame, list(where)), np.ones(len(frame), bool)
    for name, condition in where.items():
        if isinstance(condition, Bounds):
            values = columns.numbers(name, None, condition.missing_codes)
            meets &= (values >= condition.at_least) & (values <= condition.at_most)
        else:
            meets &= columns.holds(name, as_codes(condition))
    return meets


def _places(joined: Joined, name: str, people: NDArray[np.str_], ids: list[str]) -> Rows:
    """Leaves out the rows whose person the file lacks, and gives the place in it of each row left."""
    place = {person: at for at, person in enumerate(ids)}
    if len(place) < len(ids):
        repeated = next(person for at, person in enumerate(ids) if place[person] != at)
        raise CohortError(
            f"{name}: its file has several rows for {repeated}. Choose one with the modality's `where`."
        )
    places = np.array([place.get(person, -1) for person in people.tolist()])
    if (places < 0).all():
        raise CohortError(
            f"{name}: its file has none of the table's people. It has ids such as {ids[:2]}, and the table "
            f"such as {people[:2].tolist()}. Name the two columns with the modality's `id` and `person`."
        )
    joined.keep(places >= 0, f"Not in the file of {name}")
    return places[places >= 0]


def _join_table(
    joined: Joined, name: str, modality: Modality, folder: Path, people: NDArray[np.str_], person: str
) -> None:
    keys = [modality.id] if modality.id else [person, "id"]
    own, sheet, notes = _read(folder / str(modality.file), [*keys, *modality.where], folder, modality)
    if sheet:
        joined.notes.append(f"{name}: read from the sheet {sheet}.")
    joined.notes += [f"{name}: {note}" for note in notes]
    own = own.filter(_meets(own, modality.where))
    columns = Columns(own, keys)
    key = next(filter(columns.headers.__contains__, keys), keys[-1])
    places = _places(joined, name, people, required_labels(columns, key, "a person").tolist())

    taken = set(map(header_key, joined.frame.columns))
    own = own.drop(columns.headers[key])
    sought = [spec.column if spec and spec.column else each for each, spec in modality.inputs.items()]
    for header in (clashes := [header for header in own.columns if header_key(header) in taken]):
        if any(
            matches(header, each) if is_pattern(each) else header_key(each) == header_key(header)
            for each in sought
        ):
            raise RecipeError(
                f"{name}: its file and another both have a column {header}. Rename one of them."
            )
    own = own.drop(clashes)
    joined.frame, joined.headers[name] = joined.frame.hstack(own[places]), own.columns


def _join_genotypes(
    joined: Joined,
    name: str,
    modality: Modality,
    path: Path,
    people: NDArray[np.str_],
    model: Manifest | None,
) -> None:
    assert modality.genotypes
    variants = variants_of(model.predictors) if model else None
    genotypes = open_genotypes(path, variants)
    places = _places(joined, name, people, genotypes.people)
    if variants is None:
        joined.blocks.append(GenotypeBlock.of(name, genotypes, modality.genotypes, places))
    elif len(variants):
        joined.frame = joined.frame.with_columns(read_variants(genotypes, variants)[places])
