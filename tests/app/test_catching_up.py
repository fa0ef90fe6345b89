"""In real Chromium: the page, its address and its downloads agree, whatever came between."""

import re
import sys
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from sgg_app.state.view import KeptRow
from tests.browser import browsing, needs_browser, serving, settle

pytestmark = needs_browser
DATA = "simulated:1500"
# Compare's pin fails in its callback, and Why it was missed as it is drawn.
FAULTY = """
from sgg_app import cli
from sgg_app.pages import misses
from sgg_app.state import session
change = session.change
session.change = lambda **fields: 1 / 0 if "baseline" in fields else change(**fields)
misses.show = lambda selection: 1 / 0
cli.main()
"""


@pytest.fixture(scope="module")
def address():
    with serving("--data", DATA, command=(sys.executable, "-c", FAULTY)) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    with browsing() as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def visit(page, link):
    page.goto(link)
    settle(page)


def button(page, key):
    return page.locator(f".st-key-{key} button:visible")


def download(page, key):
    with page.expect_download() as started:
        button(page, key).click()
    return started.value


def text_in(file):
    return file.path().read_text(encoding="utf-8")


def drag(page, name, start, end):
    box = page.get_by_role("slider", name=name).bounding_box()
    left, width, y = box["x"] + 8, box["width"] - 16, box["y"] + box["height"] / 2
    page.mouse.move(left + start * width, y)
    page.mouse.down()
    page.mouse.move(left + end * width, y, steps=3)
    page.mouse.up()


def wait_for_connection(page, connected=True):
    state = "attached" if connected else "detached"
    page.wait_for_selector("[data-test-connection-state=CONNECTED]", state=state)


def test_the_first_action_after_a_restart_counts(browser, page):
    dragged_meanwhile, toggled, saved = tabs = [browser.new_page() for _ in range(3)]
    with serving("--data", DATA) as (address, _):
        for tab, path in zip([page, *tabs], ["", "", "long-tail", "report"]):
            tab.set_default_timeout(120_000)
            visit(tab, f"{address}/{path}?tail_weight=0.8&k=50&caption=Kept")
    wait_for_connection(dragged_meanwhile, False)
    drag(dragged_meanwhile, "λ", 0.8, 0.2)

    with serving("--data", DATA, port=urlsplit(address).port):
        wait_for_connection(page)
        drag(page, "λ", 0.8, 0.2)
        toggled.get_by_text("Logarithmic scale").click()
        expect(toggled).to_have_url(re.compile("log=true.*k=50&constraint=true"))
        assert r"\caption{Kept" in text_in(download(saved, "table-tex"))
        for tab in page, dragged_meanwhile:
            expect(tab).to_have_url(re.compile("tail_weight=0.2.*k=50&constraint=true"))
            expect(tab.get_by_role("slider", name="λ")).to_have_attribute("aria-valuetext", "0.20")
            assert "tail_weight0.2" in download(tab, "export-adjustment-json").suggested_filename
        for tab in tabs:
            tab.close()


def test_a_release_that_a_dead_connection_swallowed_is_sent_again(page, address):
    page.add_init_script(
        "const send = WebSocket.prototype.send;"
        "WebSocket.prototype.send = function (message) { this.dead ? this.close() : send.call(this, message);"
        "window.socket = this }"
    )
    visit(page, f"{address}/?tail_weight=0.8")
    page.evaluate("socket.dead = true")
    drag(page, "λ", 0.8, 0.2)
    expect(page).to_have_url(re.compile("tail_weight=0.2"))
    assert not page.evaluate("socket.dead")


@pytest.mark.parametrize("path", ["compare", "misses"])
def test_a_fault_changes_no_setting(page, address, path):
    page.goto(f"{address}/{path}?view=Every+metric&k=50&populations=context&split=val&bounds=eq26")
    page.wait_for_url(re.compile("constraint"))
    page.get_by_text("Graph constraint").wait_for()
    page.wait_for_selector("[data-test-script-state=notRunning]")
    link = page.url
    page.get_by_role("slider", name="β").press("ArrowLeft")
    page.wait_for_url(re.compile("beta=2"))
    if path == "compare":
        page.get_by_role("button", name="Pin this").click()
    expect(page.get_by_text("a fault of its own")).to_be_visible()

    page.go_back()
    expect(page.get_by_role("slider", name="β")).to_have_attribute("aria-valuetext", "3")
    page.get_by_role("slider", name="β").press("ArrowRight")
    page.wait_for_url(re.compile("beta=4"))
    assert page.url == link.replace("beta=3", "beta=4")
    expect(page.get_by_label("k", exact=True)).to_have_value("50")
    expect(page.get_by_role("switch", name="Graph constraint")).to_be_checked()


def test_widgets_whose_code_arrives_after_a_second_run_show_their_values(page, address):
    late = []
    page.route(re.compile("NumberInput|TextInput|Checkbox|Radio"), lambda route: late.append(route))
    page.goto(f"{address}/report?k=50&bounds=eq26&caption=Ours&intervals=true")
    for beta in 2, 1:
        page.get_by_role("slider", name="β").press("ArrowLeft")
        expect(page.get_by_text(f"β {beta}").first).to_be_attached()
    assert late
    page.unroute_all()
    settle(page)
    link = page.url
    page.get_by_role("slider", name="β").press("ArrowRight")
    page.wait_for_url(re.compile("beta=2"))
    assert page.url == link.replace("beta=1", "beta=2")
    expect(page.get_by_label("k", exact=True)).to_have_value("50")
    expect(page.get_by_role("textbox", name="Caption")).to_have_value("Ours")


def test_a_run_leaves_alone_a_thumb_that_is_being_dragged(page, address):
    visit(page, f"{address}/scenes?others=0")
    value = page.get_by_test_id("stSliderThumbValue")
    box = value.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"], steps=3)
    page.get_by_role("switch", name="Graph constraint").dispatch_event("click")
    page.wait_for_url(re.compile("constraint=false"))
    settle(page)
    assert value.inner_text() == "10"


@pytest.mark.parametrize(
    ("field", "typed"), [("Caption", "Our results"), ("LaTeX label", "tab:ours"), ("Columns", "mR@37")]
)
def test_a_table_holds_what_was_typed_without_enter(page, address, field, typed):
    visit(page, f"{address}/report")
    page.get_by_role("textbox", name=field).fill(typed)
    assert typed.removeprefix("mR@") in text_in(download(page, "table-tex"))
    expect(page.get_by_role("textbox", name=field)).to_have_value(typed)


def test_columns_that_are_refused_download_nothing(page, address):
    visit(page, f"{address}/report")
    files = []
    page.on("download", lambda file: files.append(file.suggested_filename))
    page.get_by_role("textbox", name="Columns").fill("nonsense")
    button(page, "table-tex").click()
    expect(page.get_by_test_id("stAlertContentError")).to_be_visible()
    settle(page)
    page.get_by_role("textbox", name="Columns").fill("R@20")
    page.keyboard.press("Enter")
    assert [download(page, "table-csv").suggested_filename] == files


def test_a_drawing_is_of_the_image_whose_number_was_typed(page, address):
    visit(page, f"{address}/scenes?image=none")  # the warning goes, which moves the buttons
    first = page.get_by_label("Its id").input_value()
    page.get_by_role("spinbutton", name="Image, of").fill("7")
    name = download(page, "drawing-json").suggested_filename
    image = page.get_by_label("Its id").input_value()
    assert image != first and name.endswith(f"{image}-graph.json")


def test_a_chart_is_at_the_k_that_was_typed(page, address):
    visit(page, address)
    page.get_by_label("k", exact=True).fill("37")
    page.get_by_role("button", name="Charts for a paper").click()
    assert "@37" in text_in(download(page, "save-recall-svg"))


def test_a_row_keeps_the_name_that_was_typed_before_it_was_moved(page, address):
    rows = [KeptRow(DATA, "bundled", alpha, None, "none").token for alpha in (0, 5)]
    visit(page, f"{address}/report?{urlencode({'kept': rows}, doseq=True)}")
    names = page.get_by_role("textbox", name="Model name")
    names.first.fill("Ours")
    button(page, "row-down-0").click()
    expect(names.last).to_have_value("Ours")
    expect(names.first).to_have_value("")
    names.first.fill("Theirs")
    assert {"Ours", "Theirs"} <= set(re.findall(r"\w+", text_in(download(page, "table-tex"))))
