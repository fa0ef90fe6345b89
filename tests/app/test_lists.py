"""The app on a language model's output: without boxes, with malformed triplets, and with aliases."""

import json
import re

import pytest
from playwright.sync_api import expect

from sgg_app.state.navigation import PAGES
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.summary import GraphOptions
from sgg_core.runs.opening import import_run
from sgg_core.runs.spec import RunSpec
from tests.app_support import metrics, open_page, press, text_of
from tests.browser import browsing, needs_browser, serving, settle
from tests.formats import writers
from tests.formats.test_aliases import LINES, reworded, saved
from tests.formats.test_list_rules import FAULTS, without_boxes
from tests.formats.test_responses import entries
from tests.formats.test_triplet_lists import TEST, TRAIN, listed, write

OF_A_RUN = [name for name in PAGES if name not in ("photo", "train", "published", "how_it_works")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return str(writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST))


def malformed():
    images = listed(TEST, shift=3)
    for image, fault in zip(images, FAULTS[1:]):
        image["triplets"].insert(0, image["triplets"][0] | fault)
    return images


@pytest.mark.parametrize(
    ("images", "match"),
    [(without_boxes(listed(TEST)), "names"), (malformed(), None), (entries(*["No."] * 4), None)],
    ids=["no-boxes", "malformed", "all-failed"],
)
def test_every_page_opens(monkeypatch, home, tmp_path, data, images, match):
    path = write(tmp_path / "a.jsonl", images)
    import_run(path, "mine", data, None, match=match)
    import_run(path, "unscored", None, None)
    for name in OF_A_RUN:
        app = open_page(monkeypatch, name, RunSpec(data, predictions="mine"))
        assert all(re.search("needs a probability|no precision to show", each.value) for each in app.error), (
            name
        )
        assert not any(re.search(r"\bnan\b", str(each.proto)) for each in app.get("html")), name


def test_a_draft_changes_nothing_until_it_is_applied_and_then_only_this_view(monkeypatch, tmp_path, data):
    monkeypatch.setenv("SGG_LENS_TEXT_ENCODER", str(tmp_path / "no such folder"))
    images = listed(TEST, shift=3)
    images[0]["triplets"][0]["predicate"] = "is near"
    images[0]["triplets"].append(images[0]["triplets"][0] | {"subject": "yeti"})
    source = RunSpec(data, predictions=str(write(tmp_path / "a.jsonl", images)))
    app = open_page(monkeypatch, "aliases", source)
    before = metrics(app)["R@100"]
    press(app, "Draft lines for the unknown names")
    assert (
        metrics(app)["R@100"] == before
        and "not applied yet" in text_of(app)
        and "only plurals" in text_of(app)
    )
    after = metrics(press(app, "Apply"))["R@100"]
    table = app.dataframe[0].value
    assert table["worth"].dropna().tolist() == [float(after) - float(before)] == [12.5]

    token = app.query_params["aliases"]
    assert "changed 1 name" in text_of(open_page(monkeypatch, "confusion", source, aliases=token))
    assert metrics(open_page(monkeypatch, "aliases", source))["R@100"] == before
    assert "cannot show aliases" in text_of(open_page(monkeypatch, "aliases", source, aliases="0" * 24))


def test_a_graph_without_boxes_is_drawn_without_them(tmp_path, data):
    path = write(tmp_path / "a.jsonl", without_boxes(listed(TEST)))
    drawing = PredictedGraphs.open(RunSpec(predictions=str(path))).drawing(0, None, GraphOptions())
    assert len(drawing.graph.edges) == 2 and not re.search(r"\bnan\b|data-outline", drawing.svg())
    assert [each["box"] for each in json.loads(drawing.export("json"))["objects"]] == [None] * 3
    assert b"nan" not in drawing.export("graphml")


@needs_browser
def test_editing_with_keys_then_a_reload_a_second_tab_and_another_visitor(tmp_path, data):
    def shows(tab, recall):
        expect(tab.get_by_test_id("stMetricValue").first).to_have_text(recall)
        settle(tab)

    def upload(text):
        page.get_by_role("button", name="Upload a file").click()
        page.locator("input[type=file]").set_input_files(saved(tmp_path, text))
        page.get_by_text("not applied yet").wait_for()
        page.keyboard.press("Escape")
        settle(page)
        page.get_by_role("button", name="Apply").click()

    said = reworded(tmp_path)
    with serving("--data", data, "--predictions", said) as (url, _), browsing() as page:
        page.goto(f"{url}/aliases")
        shows(page, "25.0")
        upload(LINES.replace("young man,man", "young man,tree"))
        shows(page, "75.0")
        page.get_by_test_id("data-grid-canvas").focus()
        for key in ("Control+Home", *["ArrowRight"] * 3, "Enter"):  # to the first line's meaning
            page.keyboard.press(key, delay=200)
        expect(page.locator("#portal textarea")).to_be_focused()
        for key in ("Control+a", *"man", "Enter"):
            page.keyboard.press(key, delay=200)
        page.get_by_text("not applied yet").wait_for()
        page.get_by_role("button", name="Apply").click()
        shows(page, "100.0")
        with page.expect_download() as download:
            page.get_by_role("button", name="aliases.csv").click()
        assert b"yes,object,young man,man,no" in download.value.path().read_bytes()
        upload(LINES.replace("young man,man", "young man,ape"))
        page.get_by_text("says that 'young man' means 'ape'").wait_for()
        page.reload()
        shows(page, "100.0")
        for address, recall in ((page.url, "100.0"), (f"{url}/aliases", "25.0")):
            (tab := page.context.browser.new_page()).goto(address)
            shows(tab, recall)
