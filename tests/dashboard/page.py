"""Drives the dashboard in Chromium as a clinician would."""

import contextlib
import json
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra")
expect = playwright.expect
expect.set_options(timeout=20_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP = {"width": 1440, "height": 900}
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
TABLET = {"width": 820, "height": 1180}


@contextlib.contextmanager
def chromium():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


class Dashboard:
    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.form = page.locator("#inputs")
        self.results = page.locator("#results")
        self.summary = page.locator(".summary")
        self.risk = page.locator(".risk")
        self.rows = page.locator(".worklist tbody tr")

    def open(self, path="/"):
        self.page.goto(self.url + path)
        self.page.locator("#views").wait_for()
        return self

    def go_to(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def field(self, label, within=None):
        return (within or self.form).get_by_label(label, exact=True)

    def enter(self, answers, within=None):
        """`answers` are by label, in the words on screen."""
        for label, answer in answers.items():
            control = self.field(label, within)
            tag = control.evaluate("(c) => (c.closest('details')?.setAttribute('open', ''), c.tagName)")
            if tag == "INPUT":
                control.fill(str(answer))
            elif tag == "SELECT":
                control.select_option(label=answer)
            else:
                control.get_by_label(answer, exact=True).check()
        return self.settled()

    def choose_model(self, model):
        """Opens the fold that holds the model's row, and shows its evidence."""
        row = self.results.locator(f"[data-model={model}]")
        if not row.is_visible():
            self.results.locator(f".folds > details:has([data-model={model}]) > summary").click()
        row.click()
        return self

    def settled(self):
        expect(self.results).to_have_attribute("aria-busy", "false")
        return self

    def open_chart(self, bundle, name="chart.json"):
        content = bundle if isinstance(bundle, bytes) else json.dumps(bundle).encode()
        self._choose("#chart-file", name, content)
        expect(self.results.locator(".waiting")).to_have_count(0)
        return self.settled()

    def choose_list(self, content, model="", name="list.csv"):
        """Opens a list as far as its match. With no `model`, every model assesses it."""
        self.go_to("Screening")
        self.page.get_by_label("Model", exact=True).select_option(model)
        self._choose("#list-file", name, content if isinstance(content, bytes) else content.encode())
        return self.matched()

    def matched(self):
        expect(self.page.locator(".match")).to_have_attribute("aria-busy", "false")
        return self

    def assess_list(self):
        self.matched().press("Assess the list")
        self.page.locator(".worklist, #list .failure").wait_for()
        return self

    def open_list(self, content, model="", name="list.csv"):
        return self.choose_list(content, model, name).assess_list()

    def _choose(self, selector, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.locator(selector).set_input_files(file)

    def stored(self):
        """All that the browser would still hold once the page is closed."""
        return self.page.evaluate(
            """async () => [
                ...Object.values(localStorage), ...Object.values(sessionStorage), document.cookie,
                ...await indexedDB.databases(), ...await caches.keys(), location.search,
            ].filter(Boolean)"""
        )

    def accessibility_faults(self):
        """What axe finds against WCAG 2.2 AA, and a page that scrolls sideways."""
        from axe_playwright_python.sync_playwright import Axe

        options = {"runOnly": WCAG_22_AA, "resultTypes": ["violations"]}
        violations = Axe().run(self.page, options=options).response["violations"]
        faults = [(rule["id"], node["html"][:120]) for rule in violations for node in rule["nodes"]]
        if self.page.evaluate("document.body.scrollWidth > innerWidth"):
            faults.append("scrolls sideways")
        return faults
