"""A repeated key is an error in any YAML that we read."""

import pytest

from dementia_risk.strict_yaml import load_yaml
from dementia_training.errors import RecipeError
from dementia_training.recipe.reading import read_recipe


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a: 1\na: 2", "line 2 repeats `a`"),
        (b"a:\n- {b: 1,\n   'b': 2}", "line 3 repeats `b`"),
        (b"a: 1\n b: 2", "line 2 is not sound YAML"),
        (b"a: 1\nb: \xff", "line 2 is not UTF-8"),
        (b"[" * 600, "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_names_its_line(content, cause, as_text):
    with pytest.raises(ValueError, match=cause):
        load_yaml(content, as_text=as_text)


def test_codes_can_stay_text():
    content = b"a: {a: 290.10, b: a}\nb: [a, a]"
    assert load_yaml(content, as_text=True) == {"a": {"a": "290.10", "b": "a"}, "b": ["a", "a"]}
    assert load_yaml(content)["a"]["a"] == 290.1


def test_a_recipe_may_not_repeat_a_key(tmp_path):
    (tmp_path / "recipe.yaml").write_text("id: a\nid: b\n")
    with pytest.raises(RecipeError, match='duplicate key "id"'):
        read_recipe(tmp_path / "recipe.yaml")
