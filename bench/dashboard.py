"""Times the dashboard in Chromium against a real server: from an action to the frame that shows its result.

Run from the repository root: python -m bench.dashboard
"""

import json
import random
import statistics
import tempfile
from pathlib import Path

from tests.dashboard.page import DESKTOP, Dashboard, chromium
from tests.dashboard.patients import AS_OF, THIN_ANSWERS, bundle_of, chart_resources, simulated_list
from tests.web.server import serve

BUDGET_MS = 100
FREEZE_MS = 200
REPEATS = 40

_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_EDIT = f"""async (field, value) => {{
    const results = document.getElementById("results");
    const start = performance.now();
    field.value = value;
    field.dispatchEvent(new Event("input"));
    await new Promise((done) => {{
        const watch = new MutationObserver(() => results.ariaBusy === "false" && done(watch.disconnect()));
        watch.observe(results, {{ attributes: true }});
    }});
    await {_PAINTED};
    if (!results.querySelector(".risk")) throw new Error("no risk was shown");
    return performance.now() - start;
}}"""
_CLICK = f"""async (button) => {{
    const start = performance.now();
    button.click();
    while (button.closest("[aria-busy=true]")) await new Promise((done) => setTimeout(done));
    await {_PAINTED};
    return performance.now() - start;
}}"""
_WATCH_TASKS = """() => {
    window.longest = 0;
    new PerformanceObserver((tasks) => {
        longest = Math.max(longest, ...tasks.getEntries().map(({ duration }) => duration));
    }).observe({ type: "longtask" });
}"""
_TIME_ASSESSMENT = f"""() => {{
    const list = document.getElementById("list");
    window.shown = new Promise((done) => addEventListener("click", () => {{
        const start = performance.now();
        new MutationObserver(async () => {{
            if (list.querySelector(".worklist")) done(await {_PAINTED}.then(() => performance.now() - start));
        }}).observe(list, {{ childList: true }});
    }}, {{ capture: true, once: true }}));
}}"""


def long_chart(megabytes):
    """A simulated chart, padded with readings: a tenth are blood pressures, and no model reads the rest."""
    resources = chart_resources()

    def reading(number):
        code, unit = ("2823-3", "mmol/L") if number % 10 else ("8480-6", "mm[Hg]")
        coded = {"coding": [{"system": "http://loinc.org", "code": code}]}
        return resources[4] | {
            "id": f"r{number}",
            "code": coded,
            "valueQuantity": {"value": 130, "code": unit},
        }

    readings = int(megabytes * 1e6 / len(json.dumps(reading(0))))
    return bundle_of(resources + [reading(number) for number in range(readings)])


def edits(dashboard):
    field = dashboard.field("MMSE")
    return [field.evaluate(_EDIT, str(24 + repeat % 7)) for repeat in range(REPEATS)]


def clicks(dashboard, name):
    button = dashboard.page.get_by_role("button", name=name).first
    return [button.evaluate(_CLICK) for _ in range(REPEATS // 4)]


def row(action, times):
    median, slow = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"| {action} | {median:.0f} | {slow:.0f} | {slow / BUDGET_MS:.2f} |")


def long_list(dashboard, rows):
    """Times the worklist. Gives the wait for it, and the longest task from choosing the file to saving it."""
    page, (header, *lines) = dashboard.open().page, simulated_list(rows).splitlines()
    random.Random(1).shuffle(lines)  # ids that are already in order would flatter the sort
    with tempfile.TemporaryDirectory() as folder:
        # From a path, since Playwright decodes a buffer in the page, which is itself a long task.
        path = Path(folder, "list.csv")
        path.write_text("\n".join([header, *lines]))
        dashboard.go_to("Screening")
        page.evaluate(_WATCH_TASKS)
        page.locator("#list-file").set_input_files(path)
        dashboard.matched().page.evaluate(_TIME_ASSESSMENT)
    wait = dashboard.assess_list().page.evaluate("shown")
    for action, button in (("Sort by risk", "Risk"), ("Sort by id", "Patient"), ("Next page", "Next")):
        row(f"{action}, {rows:,} rows", clicks(dashboard, button))
    page.get_by_label("Find an id").fill("P90")
    page.locator(".bad-cell input").first.fill("27")
    page.keyboard.press("Enter")
    page.locator(".corrected").wait_for()
    with page.expect_download():
        dashboard.press("Download Excel")
    return wait, page.evaluate("longest")


def main():
    uploads = {}
    print(f"| Action | Median, ms | 95th percentile, ms | 95th / {BUDGET_MS} ms budget |")
    print("| --- | ---: | ---: | ---: |")
    with serve(env={"DEMENTIA_RISK_AS_OF": AS_OF}) as server, chromium() as browser:
        page = browser.new_page(viewport=DESKTOP)
        page.set_default_timeout(120_000)
        dashboard = Dashboard(page, server.url).open()
        row("Edit a typed patient", edits(dashboard.enter(THIN_ANSWERS)))
        for megabytes in (0.1, 2):
            row(f"Edit beside a {megabytes} MB chart", edits(dashboard.open_chart(long_chart(megabytes))))
        dashboard.open_list(simulated_list(10), "thin")  # the server's first upload imports polars
        for rows in (10_000, 50_000):
            uploads[rows] = long_list(dashboard, rows)
    print(f"\n| Simulated list | Confirmed to shown, ms | Longest freeze, ms (budget {FREEZE_MS}) |")
    print("| --- | ---: | ---: |")
    for rows, (wait, freeze) in uploads.items():
        # The browser reports no task that is shorter than 50 ms.
        print(f"| {rows:,} rows | {wait:.0f} | {round(freeze) or 'under 50'} |")


if __name__ == "__main__":
    main()
