"""The Kubernetes manifest gives the service the memory and the time that its default limits allow."""

from pathlib import Path

import yaml

from dementia_risk.web import limits
from dementia_risk.web.limits import MB
from dementia_risk.web.server.processes import LEAVING_SECONDS
from dementia_risk.web.settings import Settings

MANIFEST = Path(__file__).parents[2] / "deploy" / "kubernetes" / "deployment.yaml"
POD = yaml.safe_load(MANIFEST.read_text())["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]
# A process with the bundled models takes under 100 MB, and under 200 MB once it has read a table.
IDLE_BYTES = 200 * MB
LANES = 2


def in_bytes(quantity):
    return int(quantity[:-2]) * {"Mi": MB, "Gi": 1024 * MB}[quantity[-2:]]


def test_every_limit_can_be_reached_within_the_pods_memory():
    workers = int({each["name"]: each["value"] for each in CONTAINER["env"]}["DEMENTIA_RISK_WORKERS"])
    open_requests = limits.OPEN_REQUESTS * (limits.HEADER_BYTES + limits.INLINE_BYTES)
    log_lines = 2 * limits.WAITING_LOG_LINES * limits.KB
    worker = IDLE_BYTES + limits.WORK_BYTES + LANES * limits.HELD_BYTES + open_requests + log_lines
    in_memory = sum(in_bytes(each["emptyDir"]["sizeLimit"]) for each in POD["volumes"] if "emptyDir" in each)
    needed = IDLE_BYTES + workers * worker + in_memory
    # A tenth more is for freed memory that the allocators have not yet given back.
    assert 1.1 * needed <= in_bytes(CONTAINER["resources"]["limits"]["memory"])


def test_the_largest_request_fits_its_lane_and_batches_leave_room_for_a_chart():
    json_body = limits.WORK_PER_BYTE * limits.UPLOAD_BYTES + limits.WORK_PER_JSON_PART * limits.JSON_PARTS
    assert json_body + limits.WORK_PER_BATCH <= limits.BATCH_WORK_BYTES
    assert limits.COMPUTE_AT_ONCE * (limits.WORK_PER_FILE + limits.WORK_PER_BATCH) <= limits.BATCH_WORK_BYTES
    chart = 16 * MB * (limits.WORK_PER_BYTE + limits.WORK_PER_JSON_PART / 12)  # a part in every 12 bytes
    assert chart <= limits.WORK_BYTES - limits.BATCH_WORK_BYTES


def test_a_stopping_pod_has_time_to_log_what_it_cuts():
    pause = int(CONTAINER["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pause + Settings().stop_seconds + LEAVING_SECONDS < POD["terminationGracePeriodSeconds"]
