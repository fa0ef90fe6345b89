import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from sgg_app.pages import photo as photo_page
from sgg_core.models.store import find_model
from sgg_core.runs.spec import RunSpec
from sgg_core.vision import checkpoint
from tests.app_support import SMALL, open_page
from tests.browser import browsing, needs_browser, serving, settle
from tests.support import DATA, SLICE, needs_data
from tests.vision.support import RIDER, SAMPLES, painted, real_detector, use_colour_finder


def component(app, name):
    [found] = [each.proto for each in app.get("bidi_component") if each.proto.component_name == name]
    return json.loads(found.json)


def drawn(app):
    return component(app, "drawing")["html"]


def upload(app, *files):
    app.file_uploader[0].set_value([(name, content, "image/png") for name, content in files]).run()
    assert not app.exception


def png(boxes=RIDER):
    file = io.BytesIO()
    painted(boxes).save(file, "PNG")
    return file.getvalue()


def test_scenes_opens_at_a_linked_triplet_and_moves_on(monkeypatch):
    scenes = SMALL.open().scenes("test")
    image = next(
        image for image in range(5, 99) if scenes.pairs.offsets[image + 1] - scenes.pairs.offsets[image] > 2
    )
    app = open_page(monkeypatch, "scenes", image=scenes.image_ids[image], triplet=2)
    assert app.number_input("scene-place").value == image + 1 and app.selectbox("triplet").value == 2
    assert f"scene {scenes.image_ids[image]}" in drawn(app) and "#FFE873" in drawn(app)
    app.number_input("scene-place").increment().run()
    assert app.text_input("scene-id").value == scenes.image_ids[image + 1]
    for button, status in enumerate(["fixed", "broken"]):
        app.main.button[button].click().run()
        assert app.dataframe[0].value["outcome"][app.selectbox("triplet").value] == status


@pytest.mark.parametrize("stale", [{}, {"image": "![x](y)", "triplet": "many"}], ids=str)
def test_scenes_opens_on_a_fix_and_its_cost_and_names_it_in_the_address(monkeypatch, stale):
    app = open_page(monkeypatch, "scenes", **stale)
    assert ["is not among" in warning.value for warning in app.warning] == [True] * bool(stale)
    assert {"fixed", "broken"} <= set(app.dataframe[0].value["outcome"])
    assert app.text_input("scene-id").value in app.query_params["image"]


@needs_data
def test_scenes_shows_an_imported_sgdet_run_on_its_photo(monkeypatch):
    source = RunSpec(str(SLICE), predictions=str(DATA / "reference" / "sgdet" / "eval_results.pytorch"))
    app = open_page(monkeypatch, "scenes", source, method="frontier")
    assert not app.error and "data:image/jpeg" in drawn(app) and len(app.dataframe[0].value)


def test_the_sidebar_moves_a_photos_graph_without_the_detector(monkeypatch):
    finder, app = use_colour_finder(monkeypatch), open_page(monkeypatch, "photo")
    upload(app, ("rider.png", png()))
    assert {"man", "horse", "hat"} == set(app.dataframe[0].value[["subject", "object"]].stack())
    app.slider("beta").set_value(1).run()
    app.slider("alpha").set_value(0).run()
    app.slider("threshold").set_value(0.1).run()
    app.slider("relations").set_value(1).run()
    assert len(app.dataframe[0].value) == 1 and "β 1" in drawn(app) and finder.looks == 1


def test_each_upload_speaks_for_itself_and_is_let_go(monkeypatch):
    use_colour_finder(monkeypatch)
    app = open_page(monkeypatch, "photo")
    upload(app, ("blank.png", png({})), ("cut.png", png()[:300]))
    assert "cut off" in app.error[0].value
    app.main.selectbox[0].select_index(0).run()
    assert not app.error and "No object was found" in app.info[0].value
    upload(app)
    assert app.session_state["sheets"] == {}


@pytest.mark.parametrize(("address", "words"), [("127.0.0.1", "offline"), ("0.0.0.0", "only its owner")])
def test_without_a_detector_boxes_can_still_be_entered(monkeypatch, address, words):
    def offline(name):
        raise ConnectionError("offline")

    monkeypatch.setenv("SGG_LENS_DETECTOR", "tests/absent")
    monkeypatch.setattr(checkpoint, "_download", offline)
    app = open_page(monkeypatch, "photo", address=address)
    upload(app, ("rider.png", png()))
    assert words in app.error[0].value and "enter boxes yourself" in app.error[0].value
    [sheet] = app.session_state["sheets"].values()
    sheet.enter(list(RIDER.items()), 0.15)
    assert ">horse<" in drawn(app.run())
    [again] = [button for button in app.main.button if button.label == "Try the detector again"]
    assert ">horse<" in drawn(again.click().run())


def test_another_models_class_prior_finds_the_objects_anew_unless_they_were_edited(monkeypatch):
    finder, app = use_colour_finder(monkeypatch), open_page(monkeypatch, "photo")
    upload(app, ("rider.png", png()))
    [sheet], card = app.session_state["sheets"].values(), find_model()
    first, counts = sheet.nodes, card.object_counts.copy()
    counts[card.vocabulary.objects.index("horse")] = 10**6
    other = replace(card, object_counts=counts)
    with monkeypatch.context() as patch:
        patch.setattr(photo_page, "find_model", lambda *_, **__: other)
        app.run()
    assert sheet.nodes != first and sheet.nodes == sheet.sight.objects(other, photo_page.LOWEST_THRESHOLD)
    sheet.enter([("dog", RIDER["horse"])], 0.05)
    app.run()
    assert [node.label for node in sheet.nodes] == ["dog"] and sheet.found == first and finder.looks == 1


@needs_browser
def test_upload_a_photo_edit_it_and_download_its_svg(tmp_path):
    real_detector()
    photo = tmp_path / "café noir.JPG"
    photo.write_bytes((SAMPLES / "coffee.jpg").read_bytes())

    def download(kind):
        settle(page)
        with page.expect_download() as event:
            page.get_by_role("button", name=kind).click()
        assert event.value.suggested_filename == f"café-noir-graph.{kind.lower()}"
        return event.value.path().read_text("utf-8")

    def objects():
        return {found["label"]: found["box"] for found in json.loads(download("JSON"))["objects"]}

    def drag(*points):
        frame = page.locator(".editor image").bounding_box()
        for step, (x, y) in enumerate(points):
            page.mouse.move(
                frame["x"] + x * frame["width"] / 600, frame["y"] + y * frame["height"] / 400, steps=3
            )
            page.mouse.up() if step else page.mouse.down()
        settle(page)

    with serving("--data", "simulated:50") as (address, _), browsing(height=1300) as page:
        page.goto(f"{address}/photo")
        page.locator("input[type=file]").set_input_files(photo)
        expect(page.locator(".editor")).to_contain_text("cup")
        words = {text.text for text in ElementTree.fromstring(download("SVG")).findall(".//{*}text")}
        assert {"Before", "After", "cup", "plate", "on"} <= words

        drag((500, 40), (560, 90))
        page.get_by_label("Label of the box").select_option("banana")
        assert objects()["banana"] == pytest.approx([500, 40, 560, 90], abs=3)
        drag((530, 65), (530, 265))
        drag((560, 290), (580, 330))
        assert objects()["banana"] == pytest.approx([500, 240, 580, 330], abs=5)
        page.get_by_role("button", name="Delete box").click()
        assert "banana" not in objects()
