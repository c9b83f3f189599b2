"""Charts through the real server. Run from the repository root: python -m bench.fhir_http

Times the largest Synthea Bundle, and what slow work does to another caller of the same worker.
"""

import gzip
import json
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from fhir.resources.R4B.bundle import Bundle

from bench.charts import SYNTHEA
from tests.web.fhir_server import fhir_server
from tests.web.patients import ASSESS, BATCH, HOOK, SCORE, THIN, chart, hook_call
from tests.web.server import serve


def median_ms(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def poster(client, path, body):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return lambda: client.post(path, content=content).raise_for_status()


def large_bundle(client):
    text = gzip.decompress(max(SYNTHEA.glob("*.json.gz"), key=lambda file: file.stat().st_size).read_bytes())
    resources = [entry["resource"] for entry in json.loads(text)["entry"]]
    peer = median_ms(lambda: Bundle.model_validate_json(text), 5)
    print(f"| A {len(text) / 1e6:.1f} MB Bundle, all models | ms | fhir.resources' parse, times this |")
    print(f"| --- | ---: | ---: |\n| Only parsed, by fhir.resources | {peer:.0f} | 1 |")
    for title, path, body in (
        ("/v1/assess", "/v1/assess", text),
        ("/v1/assess, with inputs beside it", "/v1/assess", b'{"inputs": {"mmse": 27}, "bundle": %s}' % text),
        ("$assess", ASSESS, text),
        ("patient-view, prefetched", HOOK, hook_call(resources)),
    ):
        ours = median_ms(poster(client, path, body), 21)
        print(f"| {title} | {ours:.1f} | {peer / ours:.1f} |")


def beside_slow_work(client, ehr):
    waiting = hook_call(chart(), prefetch={}, fhirServer=ehr.url)
    loads = {
        "nothing": [],
        "20 hooks on a FHIR server that takes 2 s a page": [poster(client, HOOK, waiting)] * 20,
        "batches of 20,000 records": [poster(client, BATCH, {"records": [{"inputs": THIN}] * 20_000})],
    }
    print("\n| Median ms, beside | One record | A prefetched hook |\n| --- | ---: | ---: |")
    for title, callers in loads.items():
        stop = threading.Event()

        def repeat(call, stop=stop):
            while not stop.is_set():
                call()

        with ThreadPoolExecutor(20) as threads:
            finished = threads.map(repeat, callers)
            time.sleep(0.5)
            record = median_ms(poster(client, SCORE, {"inputs": THIN}), 200)
            hook = median_ms(poster(client, HOOK, hook_call(chart())), 50)
            stop.set()
            list(finished)
        print(f"| {title} | {record:.1f} | {hook:.1f} |")


def main():
    with fhir_server(chart()) as ehr:
        ehr.interfere = lambda path: time.sleep(2)
        with serve(env={"DEMENTIA_RISK_FHIR_SERVERS": ehr.url}) as server, server.client() as client:
            large_bundle(client)
            beside_slow_work(client, ehr)


if __name__ == "__main__":
    main()
