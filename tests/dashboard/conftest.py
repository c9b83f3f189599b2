import pytest

from tests.dashboard.patients import AS_OF
from tests.web.server import serve


# Playwright keeps an event loop running, which must be gone before another file calls asyncio.run.
@pytest.fixture(scope="module")
def browser():
    from tests.dashboard.page import CHROMIUM, chromium

    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def service():
    with serve(env={"DEMENTIA_RISK_AS_OF": AS_OF}) as running:
        yield running


@pytest.fixture(scope="module")
def window(browser):
    """Tests share it, because a window costs far more than a tab."""
    context = browser.new_context()
    context.new_page()  # the window would close with its last tab
    return context


@pytest.fixture
def visit(browser, window):
    """Makes a `Dashboard` in a new tab. A script error or a policy violation fails the test."""
    from tests.dashboard.page import DESKTOP, Dashboard

    before, faults = set(window.pages), []

    def dashboard(url, viewport=DESKTOP, touch=False):
        page = (browser.new_context(has_touch=True) if touch else window).new_page()
        page.set_viewport_size(viewport)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return Dashboard(page, url)

    yield dashboard
    for page in {page for context in browser.contexts for page in context.pages} - before:
        page.close()
    assert not faults


@pytest.fixture
def dashboard(visit, service):
    return visit(service.url).open()
