import json
import shutil

import pytest

from dementia_risk import load
from dementia_risk.errors import ModelError
from dementia_risk.model.catalog import bundled_dir, open_models


def edit(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | change(manifest)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.onnx").write_bytes(b"other"), "checksum"),
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "manifest.json"),
        (lambda folder: edit(folder, lambda _: {"format": 99, "new": 1}), "unknown format 99"),
        (lambda folder: edit(folder, lambda old: {"inputs": old["inputs"][::-1]}), "other inputs"),
        (lambda folder: shutil.copytree(folder, folder.with_name("twin")), "both hold"),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, damage, message):
    damage(shutil.copytree(bundled_dir() / "thin", tmp_path / "site-model"))
    with pytest.raises(ModelError, match=message) as refusal:
        open_models(tmp_path)
    assert "site-model" in str(refusal.value)


def test_an_unknown_model_is_answered_with_the_known_ones():
    with pytest.raises(ModelError, match="paquid-5y"):
        load("paquid")
