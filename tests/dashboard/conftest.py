import pytest

from tests.dashboard.patients import AS_OF
from tests.web.server import serve


@pytest.fixture(scope="package")
def browser():
    from tests.dashboard.page import CHROMIUM, chromium

    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def service():
    with serve(env={"DEMENTIA_RISK_AS_OF": AS_OF}) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Makes a `Dashboard` in a new browser profile. A script error or a policy violation fails the test."""
    from tests.dashboard.page import DESKTOP, Dashboard

    contexts, faults = [], []

    def dashboard(url, **options):
        contexts.append(context := browser.new_context(**{"viewport": DESKTOP, **options}))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return Dashboard(page, url)

    yield dashboard
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def dashboard(visit, service):
    return visit(service.url).open()
