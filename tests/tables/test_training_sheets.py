"""A recipe can name its sheet, and training names the sheet that it read."""

import msgspec
import pytest

from dementia_training.cohort.joining import read_joined
from dementia_training.errors import RecipeError
from dementia_training.recipe import Recipe
from tests.tables.clinic import as_workbook


def test_a_recipe_names_its_sheet(tmp_path):
    header = ["age", "case"]
    (tmp_path / "cohort").write_bytes(as_workbook(north=[header, [70, 1]], south=[header, [80, 0], [81, 1]]))

    def read(**keys):
        content = {
            "outcome": {"description": "Dementia", "column": "case", "event": 1},
            "inputs": {"age": None},
            **keys,
        }
        return read_joined(msgspec.convert(content, Recipe), tmp_path / "cohort", header, None)

    with pytest.raises(RecipeError, match=r"north, south.*`sheet`"):
        read()
    joined = read(sheet="south")
    assert joined.flow == [("Rows in the table (sheet south)", 2)]
    assert "north" in joined.notes[0]
