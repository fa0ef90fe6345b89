"""The live sliders of the real app."""

import re

import pytest
from playwright.sync_api import expect

from sgg_core import open_run
from tests.browser import browsing, needs_browser, serving, settle

pytestmark = needs_browser
DATA = "simulated:1500"
# Every text that the mR tile has had, and whether the view was ever faded or replaced.
RECORD = """tile => {
    window.texts = []
    new MutationObserver(() => texts.push(tile.textContent)).observe(tile, {childList: true})
    window.tile = tile
}"""


@pytest.fixture(scope="module")
def address():
    with serving("--data", DATA) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    with browsing(1280, 720) as page:
        yield page.context.browser


@pytest.fixture
def page(browser, request):
    page = browser.new_page(**getattr(request, "param", {"viewport": {"width": 1280, "height": 720}}))
    page.set_default_timeout(120_000)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def evaluation(method="adaptive", alpha=5, **values):
    return open_run(DATA, alpha=alpha).evaluate(method, **values)


def mean_recall(*method, **values):
    return f"{evaluation(*method, **values).headline['mR']:.1f}"


def open_tune(page, address):
    page.goto(address)
    page.wait_for_selector("[data-testid=live-view][aria-busy=false]")
    settle(page)
    return page.get_by_test_id("live-mR")


def place_of(slider, share):
    box = slider.bounding_box()
    return box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2


def test_everything_follows_a_drag_and_the_address_follows_its_release(page, address):
    elsewhere = []
    page.on("request", lambda r: r.url.startswith((address, "data:", "blob:")) or elsewhere.append(r.url))
    tile, slider = open_tune(page, address), page.get_by_role("slider", name="β")
    star, before = page.locator(".star"), page.locator(".star").get_attribute("transform")
    page.mouse.move(*place_of(slider, 0.3))
    page.mouse.down()
    page.mouse.move(*place_of(slider, 0.1), steps=4)
    moved = evaluation(beta=1)
    expect(tile).to_have_text(mean_recall(beta=1))
    on = moved.per_predicate[moved.run.vocabulary.predicates.index("on")]
    bar = page.get_by_role("button", name=re.compile("^on,"))
    expect(bar).to_have_accessible_name(re.compile(f"after {on:.1f}$"))
    heights = [bar.locator(".after").bounding_box()["height"], bar.bounding_box()["height"]]
    assert 100 * heights[0] / heights[1] == pytest.approx(on, abs=0.1)
    expect(page.locator(".groups .after").first).to_have_text(f"{moved.recalls['head-mR']:.1f}")
    expect(page.locator(".spoken")).to_contain_text(f"mR@100 {mean_recall(beta=1)}")
    assert star.get_attribute("transform") != before
    assert "beta=3" in page.url
    assert bar.bounding_box()["y"] + heights[1] < 720

    tile.evaluate(RECORD)
    page.mouse.up()
    page.wait_for_url(re.compile("beta=1"))
    settle(page)
    assert page.evaluate("[texts, tile.isConnected]") == [[], True]
    page.go_back()
    expect(slider).to_have_attribute("aria-valuetext", "3")
    expect(tile).to_have_text(mean_recall(beta=3))
    assert not elsewhere


def test_a_position_that_has_not_arrived_shows_no_numbers(page, address):
    page.route("**/positions/*", lambda route: route.fulfill(status=404))
    tile, slider = open_tune(page, address), page.get_by_role("slider", name="λ")
    slider.focus()
    page.keyboard.down("End")
    expect(tile).to_have_text("…")
    expect(page.get_by_test_id("live-view")).to_have_attribute("aria-busy", "true")
    assert not page.locator(".live :is(.after, .star):visible").count()
    page.keyboard.up("End")
    expect(tile).to_have_text(mean_recall(tail_weight=1))
    expect(slider).to_be_focused()


def test_a_point_of_the_trade_off_and_then_a_bar_lead_on(page, address):
    tile = open_tune(page, f"{address}?method=prior&alpha=0")
    page.get_by_role("listitem").filter(has_text="Baseline's frontier").wait_for()
    assert page.get_by_role("listitem").filter(has_text="AL-Adjustment").count() == 1
    page.locator(".curve").last.locator("path").last.click(force=True)  # on the baseline's frontier too
    page.wait_for_url(re.compile("(?i)method=frontier.*tail_weight=1"))
    expected = mean_recall("frontier", alpha=0, tail_weight=1)
    expect(tile).to_have_text(expected)
    expect(open_tune(page, page.url)).to_have_text(expected)

    page.get_by_role("button", name=re.compile("^on,")).focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    scenes = evaluation().scenes
    count = scenes.predicate_counts[scenes.vocabulary.predicates.index("has")]
    expect(page.get_by_text(f"{count:,} triplets").first).to_be_visible()
    assert "predicate=has" in page.url


def test_the_saved_trade_off_has_the_curves_that_were_chosen_even_after_a_reload(page, address):
    def saved():
        with page.expect_download() as download:
            page.locator(".st-key-save-trade-off-svg button:visible").click()
        return download.value.path().read_text("utf-8")

    open_tune(page, address)
    page.get_by_role("button", name="Charts for a paper").click()
    assert "DLFE" in saved()
    page.get_by_role("combobox", name="Curves of the trade-off").click()
    page.keyboard.type("Prior")
    page.get_by_role("option", name="Prior adjustment").click()
    page.wait_for_url(re.compile("curves=prior"))
    open_tune(page, page.url)
    page.get_by_role("button", name="Charts for a paper").click()
    svg = saved()
    assert "Prior adjustment, α 5" in svg and "DLFE" not in svg and "frontier" not in svg.lower()


@pytest.mark.parametrize(
    "page", [{"viewport": {"width": 390, "height": 800}, "has_touch": True}], indirect=True
)
def test_on_a_phone_a_finger_drags_the_sliders_beside_the_numbers(page, address):
    tile = open_tune(page, address)
    slider, touch = (
        page.get_by_test_id("live-view").get_by_role("slider", name="β"),
        page.context.new_cdp_session(page),
    )
    for kind, share in ("touchStart", 0.3), ("touchMove", 0.45), ("touchMove", 0.6), ("touchMove", 0.7):
        point = dict(zip("xy", place_of(slider, share)))
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    expect(tile).to_have_text(mean_recall(beta=7))
    assert "beta=3" in page.url
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_url(re.compile("beta=7"))
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
