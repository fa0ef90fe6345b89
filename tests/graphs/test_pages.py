import io
import json
import threading

import pytest

from sgg_core.formats.relatives import bundled_relatives, implications
from sgg_core.runs.spec import RunSpec
from sgg_core.vision import pretrained
from sgg_core.vision.things import THRESHOLD
from tests.app_support import SMALL, open_page
from tests.support import DATA, SLICE, needs_data
from tests.vision.support import RIDER, painted, use_colour_finder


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
    assert app.number_input("image-number").value == image + 1 and app.selectbox("triplet").value == 2
    assert f"scene {scenes.image_ids[image]}" in drawn(app) and "#FFE873" in drawn(app)
    app.number_input("image-number").increment().run()
    assert app.text_input("image-name").value == scenes.image_ids[image + 1]
    for button, status in enumerate(["fixed", "broken"]):
        app.main.button[button].click().run()
        assert app.dataframe[0].value["outcome"][app.selectbox("triplet").value] == status


@pytest.mark.parametrize("stale", [{}, {"image": "![x](y)", "triplet": "many"}], ids=str)
def test_scenes_opens_on_a_finer_predicate_and_names_it_in_the_address(monkeypatch, stale):
    app = open_page(monkeypatch, "scenes", **stale)
    assert ["is not among" in warning.value for warning in app.warning] == [True] * bool(stale)
    triplet, names = (
        app.dataframe[0].value.iloc[app.selectbox("triplet").value],
        SMALL.open().vocabulary.predicates,
    )
    true, before, after = (
        names.index(triplet[side].split(" (")[0]) for side in ("predicate", "before", "after")
    )
    implies = implications(bundled_relatives(), names)
    assert triplet["outcome"] == "fixed" and after == true and implies[true, before] > implies[before, true]
    assert app.text_input("image-name").value in app.query_params["image"]


def test_scenes_collects_images_for_a_figure(monkeypatch):
    app = open_page(monkeypatch, "scenes")
    first = app.text_input("image-name").value
    click(click(click(app, "Add to the figure"), "Next broken"), "Add to the figure")
    both = [first, app.text_input("image-name").value]
    assert app.multiselect("figure").value == app.query_params["figure"] == both
    linked = open_page(monkeypatch, "scenes", figure=[*both, "![x](y)"])
    assert linked.multiselect("figure").value == both and not linked.error
    assert len(click(app, "Use the best 3").multiselect("figure").value) == 3
    assert app.multiselect("figure").set_value([]).run().run().multiselect("figure").value == []


def test_scenes_draws_the_whole_graph_for_a_link_that_asks_for_other_predictions(monkeypatch):
    assert "panels row" in drawn(open_page(monkeypatch, "scenes"))
    app = open_page(monkeypatch, "scenes", others=5)
    assert "panels four" in drawn(app) and app.slider("others").value == 5
    assert "panels row" in drawn(app.toggle("whole").set_value(False).run())


@needs_data
def test_scenes_shows_an_imported_sgdet_run_on_its_photo(monkeypatch):
    source = RunSpec(str(SLICE), predictions=str(DATA / "reference" / "sgdet" / "eval_results.pytorch"))
    app = open_page(monkeypatch, "scenes", source, method="frontier")
    assert not app.error and "data:image/jpeg" in drawn(app) and len(app.dataframe[0].value)


def boxes(app):
    return [box["label"] for box in component(app, "box_editor")["boxes"]]


def click(app, label):
    [button] = [button for button in app.main.button if button.label == label]
    return button.click().run()


def test_the_sliders_move_a_photos_graph_without_the_detector(monkeypatch):
    finder, app = use_colour_finder(monkeypatch), open_page(monkeypatch, "photo", beta=1, check="false")
    upload(app, ("rider.png", png()))
    assert {"man", "horse", "hat"} == set(app.dataframe[0].value[["subject", "object"]].stack())
    app.slider("threshold").set_value(0.1).run()
    app.slider("relations").set_value(1).run()
    app.text_input("predicates").set_value("wearing").run()
    assert app.dataframe[0].value["predicate"].tolist() == ["wearing"] and "β 1" in drawn(app)
    app.text_input("names").set_value("horse, hat").run()
    assert sorted(boxes(app)) == ["hat", "horse"] and finder.looks == 1


def test_the_first_graph_does_not_wait_for_the_check_which_is_done_once(monkeypatch):
    finder, may_look = use_colour_finder(monkeypatch), threading.Event()
    look = finder.look
    monkeypatch.setattr(finder, "look", lambda picture: may_look.wait(120) and look(picture))
    app = open_page(monkeypatch, "photo", alpha=4, populations="context")
    upload(app, ("rider.png", png()))
    assert "not checked" in drawn(app) and "α 4 (derived, context populations)" in drawn(app)
    may_look.set()
    [work] = app.session_state["album"].uploads.values()
    work.analysis.check(tuple(work.edited.boxes(THRESHOLD).values()))
    assert "not checked" not in drawn(app.run())
    crops = finder.crops
    assert (
        "not checked" not in drawn(app.slider("relations").set_value(2).run()) and finder.crops == crops > 0
    )
    assert "not checked" in drawn(app.toggle("check").set_value(False).run())


def test_removing_an_upload_shows_its_neighbour(monkeypatch):
    use_colour_finder(monkeypatch)
    app = open_page(monkeypatch, "photo", check="false")
    hat = png({"hat": RIDER["hat"]})
    upload(app, ("blank.png", png({})), ("cut.png", png()[:300]), ("hat.png", hat), ("rider.png", png()))
    assert "is cut off" in app.error[0].value and "No object was found" in app.info[0].value
    assert boxes(click(app, "Remove")) == ["hat"] and not app.error
    click(click(app, "Remove"), "Remove")
    assert not app.session_state["album"].uploads and "Drop a photo" in app.info[0].value


@pytest.mark.parametrize(("address", "found"), [("127.0.0.1", True), ("0.0.0.0", False)])
def test_only_the_owners_address_leads_back_to_an_upload(monkeypatch, address, found):
    use_colour_finder(monkeypatch)
    first = open_page(monkeypatch, "photo", address=address, check="false")
    upload(first, ("rider.png", png()))
    second = open_page(
        monkeypatch, "photo", address=address, check="false", photo=first.selectbox("photo").value
    )
    assert bool(second.dataframe) == found and bool(second.warning) != found
    assert not open_page(monkeypatch, "photo", address=address).session_state["album"].uploads


@pytest.mark.parametrize(("address", "words"), [("127.0.0.1", "offline"), ("0.0.0.0", "only its owner")])
def test_without_a_detector_boxes_can_still_be_entered(monkeypatch, address, words):
    downloads = []

    def offline(name, *_):
        downloads.append(name)
        raise ConnectionError("offline")

    monkeypatch.setattr(pretrained, "local_folder", lambda *_: None)
    monkeypatch.setattr(pretrained, "_download", offline)
    app = open_page(monkeypatch, "photo", address=address)
    upload(app, ("rider.png", png()))
    assert words in app.error[0].value and "enter boxes yourself" in app.error[0].value
    [work] = app.session_state["album"].uploads.values()
    for number, (name, box) in enumerate(RIDER.items()):
        work.edited.put(number, name, box)
    assert ">horse<" in drawn(app.run())
    assert ">horse<" in drawn(click(app, "Try the detector again"))
    work.edited.put(0, "theremin", RIDER["horse"])
    assert "theremin" in boxes(app.run()) and not app.exception
    assert bool(downloads) == (address == "127.0.0.1")
