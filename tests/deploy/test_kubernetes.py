import copy
import re
from pathlib import Path

import pytest
import yaml

kubernetes_validate = pytest.importorskip("kubernetes_validate", reason="needs kubernetes-validate")

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "kubernetes"
FILES = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())["resources"]
RESOURCES = {each["kind"]: each for name in FILES for each in yaml.safe_load_all((FOLDER / name).read_text())}
POD = RESOURCES["Deployment"]["spec"]["template"]


def validate(resource):
    kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)


@pytest.mark.parametrize("kind", RESOURCES)
def test_each_resource_fits_the_kubernetes_schema(kind):
    validate(RESOURCES[kind])


def test_the_schema_catches_a_misspelt_field():
    deployment = copy.deepcopy(RESOURCES["Deployment"])
    deployment["spec"]["template"]["spec"]["containers"][0]["readynessProbe"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        validate(deployment)


def test_the_resources_refer_to_each_other():
    assert {path.name for path in FOLDER.iterdir()} == {*FILES, "kustomization.yaml"}
    labels = POD["metadata"]["labels"]
    assert RESOURCES["Service"]["spec"]["selector"] == labels
    assert RESOURCES["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    scaled = RESOURCES["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"]
    assert scaled == RESOURCES["Deployment"]["metadata"]["name"]
    claim = POD["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"]
    assert claim == RESOURCES["PersistentVolumeClaim"]["metadata"]["name"]


def test_the_pod_runs_as_the_images_user_and_can_write_only_its_scratch_folder():
    user = re.search(r"^USER (\d+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    assert POD["spec"]["securityContext"]["runAsUser"] == int(user) != 0
    (container,) = POD["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert [mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")] == [
        "/tmp"
    ]
