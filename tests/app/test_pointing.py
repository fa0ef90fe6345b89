"""A real pointer on the app's charts: what it reaches, and what stays in sight."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import PATIENCE_MS, browsing, needs_browser, serving, settle

pytestmark = needs_browser


@pytest.fixture(scope="module")
def address():
    with serving("--data", "simulated:1500", "--alpha", 0) as (address, _):
        yield address


@pytest.fixture(scope="module")
def page():
    with browsing(1280, 720) as page:
        yield page


def open_chart(page, address, key):
    page.goto(address, timeout=PATIENCE_MS)
    chart = page.locator(f".st-key-chart-{key}")
    chart.locator(".nsewdrag").wait_for()
    settle(page)
    chart.evaluate("chart => chart.scrollIntoView({block: 'end'})")
    return chart


def middle(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point_at(page, x, y):
    page.mouse.move(x, y)
    page.wait_for_timeout(120)  # Plotly answers the pointer at most every 50 ms


def opened_by_a_click(page):
    page.mouse.down()
    page.mouse.up()
    page.wait_for_url("**/gallery?*")
    return dict(parse_qsl(urlsplit(page.url).query))


def test_every_bar_of_the_long_tail_answers_high_above_it(page, address):
    chart = open_chart(page, f"{address}/long-tail", "predicates")
    names, plot = chart.locator(".xtick").all_text_contents(), chart.locator(".nsewdrag").bounding_box()
    for n, name in enumerate(names):
        point_at(page, plot["x"] + plot["width"] * (n + 0.6) / (len(names) + 0.2), plot["y"] + 60)
        expect(chart.locator(".hovertext .line:first-child")).to_have_text([name])
    assert opened_by_a_click(page)["predicate"] == names[-1] and len(names) == 50


def test_a_highlighted_point_opens_its_own_predicate(page, address):
    chart = open_chart(page, f"{address}/populations?view=Feature+map&focus=riding", "features")
    points = chart.locator(".scatterlayer .trace").last.locator(".point").all()
    for point in points:
        point_at(page, *middle(point))
        expect(chart.locator(".hovertext")).to_contain_text(" riding ")
    assert opened_by_a_click(page)["predicate"] == "riding" and len(points) > 5


def test_the_whole_confusion_matrix_fits_a_laptop_with_its_names(page, address):
    chart = open_chart(page, f"{address}/confusion", "confusion")
    names = chart.locator(":is(.xtick, .ytick) text").all()
    assert len(names) == 100 and all(60 < middle(name)[1] < 720 for name in names)


def test_a_finger_drags_the_confusion_matrix_under_its_names(page, address):
    with page.context.browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True) as context:
        phone = context.new_page()
        phone.set_default_timeout(PATIENCE_MS)
        chart, touch = open_chart(phone, f"{address}/confusion", "confusion"), context.new_cdp_session(phone)
        first_row, first_column = (chart.locator(f".{axis}tick text").first for axis in "yx")
        place = middle(first_row)
        for kind, places in [("Start", [280]), *(("Move", [x]) for x in range(270, 130, -20)), ("End", [])]:
            points = [{"x": x, "y": 500} for x in places]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        expect(first_column).not_to_have_text("on")
        assert (first_row.text_content(), middle(first_row)) == ("on", pytest.approx(place, abs=1))
        open_chart(phone, f"{address}/confusion", "confusion")
        phone.touchscreen.tap(chart.locator(".nsewdrag").bounding_box()["x"] + 6, middle(first_row)[1])
        phone.wait_for_url("**/gallery?*")
        opened = dict(parse_qsl(urlsplit(phone.url).query))
        assert opened["predicate"] == opened["after"] == "on"
