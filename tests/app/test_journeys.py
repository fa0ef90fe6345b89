"""In real Chromium. The journey from a photo to its SVG is with the photo's tests."""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.classroom import is_right, visit
from sgg_core import open_run, save_predictions
from sgg_core.analysis.cost import predicate_costs
from tests.browser import PATIENCE_MS, browsing, needs_browser, serving, settle

pytestmark = needs_browser
DATA = "simulated:1500"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SGG_LENS_HOME", str(tmp_path_factory.mktemp("served")))
        with serving("--data", DATA) as (address, _):
            yield address


@pytest.fixture(scope="module")
def page():
    with browsing() as page:
        yield page


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def mean_recall(alpha=5, **values):
    return f"{open_run(DATA, alpha=alpha).evaluate('adaptive', **values).headline['mR']:.1f}"


def click_in(page, chart, mark, nth=0):
    """A real click on the middle of one of a chart's marks, which lie under Plotly's own layer."""
    settle(page)
    target = page.locator(f".st-key-chart-{chart} {mark}").nth(nth)
    target.evaluate("mark => mark.scrollIntoView({block: 'center'})")
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.wait_for_timeout(200)
    page.mouse.down()
    page.mouse.up()


def open_from_menu(page, group, title, heading=None):
    settle(page)
    page.get_by_test_id("stTopNavSection").filter(has_text=group).last.click()
    page.get_by_test_id("stTopNavDropdownLink").filter(has_text=title).click()
    expect(page.get_by_role("heading", name=heading or title)).to_be_visible()


def seen(page):
    settle(page)
    return page.url, page.get_by_test_id("stMain").inner_text()


def in_a_fresh_browser(page, link):
    with page.context.browser.new_context() as context:
        fresh = context.new_page()
        fresh.goto(link, timeout=PATIENCE_MS)
        return seen(fresh)


def test_tune_then_click_a_bar_then_open_a_scene(page, address):
    elsewhere = []
    page.on(
        "request",
        lambda request: request.url.startswith((address, "data:", "blob:")) or elsewhere.append(request.url),
    )
    page.goto(address)
    expect(page.get_by_test_id("live-mR")).to_have_text(mean_recall(beta=3))
    page.get_by_role("slider", name="β").first.press("ArrowLeft")
    page.wait_for_url(lambda url: "beta=2" in url)
    settle(page)

    page.get_by_role("button", name=re.compile("^on,")).click()
    scenes = open_run(DATA).scenes("test")
    expect(page.get_by_text(f"{scenes.predicate_counts.max():,} triplets")).to_be_visible()
    page.wait_for_function("document.querySelector('.cards img')?.naturalWidth > 0")
    link = page.get_by_role("link", name="Open the scene").nth(1)
    assert {"alpha=5", "method=adaptive", "beta=2"} <= set(link.get_attribute("href").split("&"))

    page.evaluate("window.sameSession = true")
    link.click()
    expect(page.get_by_role("heading", name="Scenes")).to_be_visible()
    assert page.evaluate("window.sameSession")
    shown = seen(page)
    assert "image=simulated" in page.url
    assert in_a_fresh_browser(page, page.url) == shown
    assert not elsewhere


def test_two_drill_downs_in_a_row_and_all_the_way_back(page, address):
    page.goto(f"{address}/misses?method=prior")
    steps = [seen(page)]
    click_in(page, "misses-R", ".barlayer .trace:last-child .point:nth-child(5) path")
    page.wait_for_url(lambda url: "miss=wrong" in url)
    steps.append(seen(page))
    open_from_menu(page, "Results", "Compare", "Compare")
    steps.append(seen(page))
    page.get_by_text("Cost", exact=True).click()
    page.wait_for_url(lambda url: "view=Cost" in url)
    steps.append(seen(page))
    click_in(page, "precision", ".barlayer .trace:last-child .point")
    page.wait_for_url(lambda url: "after=on" in url)
    costs = predicate_costs(open_run(DATA, alpha=5).evaluate("prior")).iloc[0]
    expect(
        page.get_by_text(f"{costs['predicted']:,} pairs: {costs['right']:,} predicted right")
    ).to_be_visible()
    assert "miss=" not in page.url
    steps.append(seen(page))
    page.get_by_text("Graph constraint").click()
    page.wait_for_url(lambda url: "constraint=false" in url)
    settle(page)

    for step in reversed(steps):
        page.go_back()
        assert seen(page) == step
    expect(page.get_by_role("switch", name="Graph constraint")).to_be_checked()


def test_a_setting_that_a_click_chose_is_in_the_link(page, address):
    page.goto(f"{address}/how-it-works")
    page.get_by_role("button", name="Too much debiasing").click()
    page.wait_for_url(lambda url: "view=Cost" in url)
    shown = seen(page)
    assert "τ 1.2" in shown[1]
    assert in_a_fresh_browser(page, page.url) == shown


def test_tune_opens_at_the_address_of_its_name_too(page, address):
    page.goto(f"{address}/tune?beta=6")
    expect(page.get_by_test_id("live-mR")).to_have_text(mean_recall(beta=6))
    expect(page.get_by_text("Page not found")).to_have_count(0)


def test_the_method_box_follows_the_variant(page, address):
    page.goto(f"{address}/how-it-works")
    box = page.get_by_role("combobox", name="Method")
    page.get_by_text("Eq. 26", exact=True).click()
    expect(box).to_have_value("TsCM (Eq. 26)")
    page.get_by_text("Graph constraint").click()
    page.wait_for_url(lambda url: "bounds=eq26" in url and "constraint=false" in url)


def test_a_phone_scrolls_a_wide_chart_and_not_the_page(page, address):
    with page.context.browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True) as context:
        phone = context.new_page()
        phone.goto(f"{address}/long-tail", timeout=PATIENCE_MS)
        settle(phone)
        assert phone.get_by_test_id("stMain").evaluate("main => main.scrollWidth == main.clientWidth")
        phone.locator(".st-key-wide-predicates .barlayer").evaluate(
            "bars => bars.scrollIntoView({block: 'center'})"
        )
        touch = context.new_cdp_session(phone)
        for kind, places in [("Start", [330]), *(("Move", [x]) for x in range(320, 130, -20)), ("End", [])]:
            points = [{"x": x, "y": 400} for x in places]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        phone.wait_for_function("document.querySelector('.st-key-wide-predicates').scrollLeft > 50")


def test_a_visitors_address_starts_nothing_that_the_sidebar_forbids(page, address):
    # The server stays on loopback, and only believes that it is shared.
    shared = "from sgg_app import access, cli; access.is_loopback = lambda host: False; cli.main()"
    detecting = json.dumps([DATA, "bundled", 0, "sgdet", "none"])
    with serving("--data", DATA, command=(sys.executable, "-c", shared)) as (visited, _):
        page.goto(
            f"{visited}/report?{urlencode({'mode': 'sgdet', 'baseline': detecting, 'kept': detecting})}"
        )
        link, text = seen(page)
        assert "mode=own" in link and "cannot show mode" in text
        assert text.count("SGDet is not on offer") == 2
        page.goto(f"{visited}/data")
        assert "nothing can be added or removed" in seen(page)[1]
        page.get_by_test_id("stTopNavSection").filter(has_text="More").last.click()
        expect(page.get_by_test_id("stTopNavDropdownLink").filter(has_text="Data")).to_be_visible()
        assert not page.get_by_test_id("stTopNavDropdownLink").filter(has_text="Train").count()


@pytest.mark.parametrize(
    ("path", "chart", "mark", "arrives_with"),
    [
        ("long-tail", "predicates", ".barlayer .point", "among=Training"),
        ("populations", "populations", ".scatterlayer .trace:last-child .point", "gallery?&predicate="),
        ("", "factors", ".scatterlayer .point", "factor=on&rank=1"),
        ("compare?view=α+×+β", "grid", ".scatterlayer .point:nth-child(2)", "alpha=0&beta=1"),
    ],
)
def test_a_click_on_a_chart_leads_on(page, address, path, chart, mark, arrives_with):
    page.goto(f"{address}/{path}")
    click_in(page, chart, mark)
    page.wait_for_url(lambda url: all(part in url for part in arrives_with.split("&")), timeout=30_000)
    settle(page)
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()


def test_a_click_on_a_confusion_cell_opens_that_cell(page, address):
    page.goto(f"{address}/confusion?side=Before")
    settle(page)
    column, row = (
        page.locator(f".st-key-chart-confusion .{axis}tick").get_by_text(name, exact=True).bounding_box()
        for axis, name in (("x", "on"), ("y", "of"))
    )
    page.mouse.move(column["x"] + 5, row["y"] + row["height"] / 2, steps=3)
    expect(page.locator(".hovertext")).to_contain_text("true of, predicted on")
    page.mouse.down()
    page.mouse.up()
    page.wait_for_url(lambda url: "predicate=of" in url and "before=on" in url, timeout=30_000)
    settle(page)
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()


def test_import_predictions_then_compare_then_download_the_report(page, address, tmp_path):
    trial = open_run(DATA).trial("val")
    save_predictions(tmp_path / "mine.npz", trial.scores, trial.scenes)
    run = open_run(predictions=tmp_path / "mine.npz")
    before, after = (run.evaluate(method).headline["mR"] for method in ("none", "adaptive"))

    page.goto(f"{address}/data")
    settle(page)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "mine.npz")
    page.get_by_label("Name", exact=True).fill("mine")
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_test_id("stAlertContentSuccess")).to_be_visible()

    open_from_menu(page, "Results", "Compare")
    expect(metric(page, "Change in mR@100")).to_have_text(f"{after - before:+.1f}")
    open_from_menu(page, "Results", "Report")
    with page.expect_download() as download:
        page.get_by_role("button", name="HTML with live sliders").click()
    report = download.value.path().read_text(encoding="utf-8")
    assert f"{after:.1f}" in report
    assert "cross-fitted" in report


def test_visitors_at_once_each_get_their_own_answers(address):
    with ThreadPoolExecutor(6) as pool:
        visits = list(pool.map(lambda seed: visit(address, seed, time.monotonic() + 3), range(6)))
    assert all(is_right(DATA, move, shown) for moves in visits for move, shown, _ in moves)


def test_another_page_opens_at_its_top(page, address):
    page.goto(f"{address}/gallery")
    page.get_by_role("link", name="Open the scene").last.scroll_into_view_if_needed()
    expect(page.get_by_role("heading", name="Gallery")).not_to_be_in_viewport()
    page.get_by_role("link", name="Open the scene").last.click()
    expect(page.get_by_role("heading", name="Scenes")).to_be_in_viewport()
