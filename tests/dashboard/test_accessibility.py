import pytest

from tests.dashboard.page import DESKTOP, TABLET
from tests.dashboard.patients import DIGIT_SYMBOL, chart, simulated_list


@pytest.mark.parametrize(
    "options", [{"viewport": DESKTOP}, {"viewport": TABLET, "touch": True}], ids=["desktop", "tablet"]
)
def test_results_meet_wcag_22_aa(visit, service, options):
    dashboard = visit(service.url, **options).open().open_chart(chart()).enter({DIGIT_SYMBOL: 12, "MMSE": 26})
    dashboard.page.get_by_label("Input to change").select_option(label="MMSE")
    dashboard.press("Change it")
    dashboard.enter({"MMSE": 22}, dashboard.page.locator(".what-if"))
    dashboard.page.locator(".sides").wait_for()
    for fold in dashboard.results.locator(".fold:not([open]) > summary").element_handles():
        fold.click()
    assert dashboard.accessibility_faults() == []
    assert dashboard.open_list(simulated_list(20), "paquid-5y").accessibility_faults() == []


def test_the_other_states_meet_wcag_22_aa_on_a_narrow_screen(visit, service):
    dashboard = visit(service.url, viewport={"width": 320, "height": 700}).open()
    assert dashboard.accessibility_faults() == []
    assert dashboard.enter({"Age": 720, "MMSE": 20}).accessibility_faults() == []
    for view in ("Screening", "Models"):
        dashboard.go_to(view)
        assert dashboard.accessibility_faults() == []
