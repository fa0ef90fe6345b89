"""The app on a language model's output: without boxes, with malformed triplets, and with aliases."""

import pytest

from sgg_app.state.navigation import PAGES
from sgg_core.runs.opening import import_run
from sgg_core.runs.spec import RunSpec
from tests.app_support import metrics, open_page, press, text_of
from tests.formats import writers
from tests.formats.test_aliases import reworded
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
        assert not app.error, (name, app.error[0].value)
        assert "nan" not in "".join(each.proto.body for each in app.get("html")).split(), name


def test_a_draft_changes_nothing_until_it_is_applied_and_then_only_this_view(monkeypatch, tmp_path, data):
    monkeypatch.setenv("SGG_LENS_TEXT_ENCODER", str(tmp_path / "no such folder"))
    source = RunSpec(data, predictions=str(reworded(tmp_path)))
    app = open_page(monkeypatch, "aliases", source)
    before = metrics(app)["R@100"]
    press(app, "Draft lines for the unknown names")
    assert metrics(app)["R@100"] == before and "not applied yet" in text_of(app) and "only plurals" in text_of(app)
    after = metrics(press(app, "Apply"))["R@100"]
    table = app.dataframe[0].value
    assert table["worth"].dropna().tolist() == [float(after) - float(before)] != [0]

    token = app.query_params["aliases"]
    assert "changed 1 name" in text_of(open_page(monkeypatch, "confusion", source, aliases=token))
    assert metrics(open_page(monkeypatch, "aliases", source))["R@100"] == before
    assert "cannot show aliases" in text_of(open_page(monkeypatch, "aliases", source, aliases="0" * 24))
