import json
import os
import shutil
import sys
from xml.etree import ElementTree

import pytest

from sgg_core.vision.checking import Checker
from sgg_core.vision.pretrained import NoModel
from tests.support import cli
from tests.vision.support import RIDER, painted, use_colour_finder


@pytest.fixture
def rider(tmp_path, monkeypatch):
    use_colour_finder(monkeypatch)
    painted().save(tmp_path / "rider.png")
    return tmp_path / "rider.png"


@pytest.fixture
def boxes(tmp_path):
    objects = [{"label": name, "box": box} for name, box in RIDER.items()]
    (tmp_path / "boxes.json").write_text(json.dumps({"objects": objects}))
    return tmp_path / "boxes.json"


def test_a_folder_is_done_around_an_unreadable_file(rider, tmp_path):
    for name in ("rider.JPG", "à cheval.webp"):
        painted().save(tmp_path / name)
    (tmp_path / "broken.jpg").write_text("no photo")
    (tmp_path / "notes.txt").write_text("no photo")
    result = cli("graph", tmp_path, "--out", tmp_path / "out" / "g.svg")
    assert result.exit_code == 1 and "broken.jpg is not" in result.stderr and "1 of 4" in result.stderr
    written = {path.name for path in (tmp_path / "out").iterdir() if ElementTree.parse(path)}
    assert written == {"g-rider-JPG.svg", "g-rider-png.svg", "g-à cheval.svg"}


def test_a_folder_as_out_gets_a_file_for_each_photo(rider, tmp_path):
    shutil.copy(rider, tmp_path / "other.png")
    assert cli("graph", tmp_path, "--out", tmp_path / "out").exit_code == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"rider.svg", "other.svg"}


def test_mistakes_are_named_and_destroy_nothing(rider, boxes, tmp_path):
    out, locked = tmp_path / "g.svg", tmp_path / "locked.svg"
    (tmp_path / "empty").mkdir()
    (tmp_path / "other-name.png").hardlink_to(rider)
    (tmp_path / "link.json").symlink_to(boxes)
    locked.write_text("mine")
    locked.chmod(0o444)
    contents = {file: file.read_bytes() for file in (rider, boxes, locked)}
    for arguments, words in [
        ((rider, "--out", rider), "one of the inputs"),
        ((rider, "--out", tmp_path / "other-name.png"), "one of the inputs"),
        ((rider, "--objects", boxes, "--out", boxes), "one of the inputs"),
        ((rider, "--objects", boxes, "--out", tmp_path / "link.json"), "one of the inputs"),
        ((rider, "--detector", tmp_path, "--out", boxes), "one of the inputs"),
        ((rider, "--out", locked), "read-only"),
        ((rider, "--out", tmp_path / "g.eps"), "must end in"),
        ((tmp_path / "gone.jpg", "--out", out), "gone.jpg cannot be opened"),
        ((tmp_path / "empty", "--out", out), "holds no photo"),
        ((rider, "--model", "other", "--out", out), "no model named"),
    ]:
        result = cli("graph", *arguments)
        assert result.exit_code == 1 and words in result.stderr
    assert contents == {file: file.read_bytes() for file in contents} and not out.exists()


def test_an_output_that_is_a_link_stays_one(rider, tmp_path):
    (tmp_path / "figure.svg").symlink_to(tmp_path / "in-the-paper.svg")
    assert cli("graph", rider, "--out", tmp_path / "figure.svg").exit_code == 0
    assert (tmp_path / "figure.svg").is_symlink() and "horse" in (tmp_path / "in-the-paper.svg").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_need_not_be_utf8(rider, tmp_path):
    rider.rename(tmp_path / os.fsdecode("café.png".encode("latin-1")))
    result = cli("graph", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 0 and "man wearing hat" in result.stdout


def test_json_holds_as_many_relations_as_are_asked_for(rider, tmp_path):
    names = [
        "man",
        "horse",
        "hat",
        "tree",
        "stove",
        "hot dog",
        "theremin",
        "cup",
        "table",
        "sky",
        "dog",
        "car",
    ]
    objects = [
        {"label": name, "box": [20 * n, 10 * n, 20 * n + 90, 10 * n + 90]} for n, name in enumerate(names)
    ]
    (tmp_path / "many.json").write_text(json.dumps({"objects": objects}))
    options = "--objects", tmp_path / "many.json", "--relations", 60, "--out", tmp_path / "out"
    assert "at most 50" in cli("graph", tmp_path, *options).stderr
    assert cli("graph", tmp_path, *options, "--format", "json").exit_code == 0
    assert len(json.loads((tmp_path / "out" / "rider.json").read_text())["relations"]) == 60


def test_names_and_predicates_are_given_as_text_or_as_a_file(rider, tmp_path):
    (names := tmp_path / "names.json").write_text('["man", "hat"]')
    result = cli("graph", rider, "--names", names, "--predicates", "wears, has", "--out", tmp_path / "g.json")
    content = json.loads((tmp_path / "g.json").read_text())
    assert result.exit_code == 0 and {found["label"] for found in content["objects"]} == {"man", "hat"}
    assert [relation["predicate"] for relation in content["relations"]] in (["wears"], ["has"])
    assert "one of the inputs" in cli("graph", rider, "--names", names, "--out", names).stderr


def test_the_caption_says_how_the_graph_was_made(rider, tmp_path):
    def printed(*options):
        return cli("graph", rider, "--out", tmp_path / "g.svg", *options).stdout

    assert "α 4 (derived, context populations)" in printed("--alpha", 4, "--populations", "context")
    assert "derived" not in printed("--alpha", 4) and "not checked" not in printed()
    assert "not checked in the picture" in printed("--no-check")


def test_a_missing_check_is_reported_once_for_a_folder(rider, tmp_path, monkeypatch, caplog):
    def offline(checker):
        raise NoModel("offline")

    monkeypatch.setattr(Checker, "fetch", offline)
    shutil.copy(rider, tmp_path / "other.png")
    result = cli("graph", tmp_path, "--out", tmp_path / "out")
    assert result.stdout.count("not checked in the picture") == 2 and caplog.text.count("offline") == 1
