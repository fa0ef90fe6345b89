import json
import shutil
from unittest.mock import ANY

import numpy as np
import pytest

import sgg_core
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec
from tests.app_support import open_page
from tests.graphs.test_pages import drawn, upload
from tests.support import DATA, SLICE, cli, needs_data
from tests.vision.support import painted


@pytest.fixture
def folder(tmp_path):
    """As Scene-Graph-Benchmark writes it for two photos of 400 × 300, which it saw at 800 × 600."""
    image = {
        "bbox": [[320, 100, 480, 400], [120, 260, 680, 580], [350, 40, 450, 110]],
        "bbox_labels": [1, 2, 3],
        "bbox_scores": [1.0, 0.8, 0.1],
        "rel_pairs": [[0, 1], [1, 0], [2, 0], [0, 2]],
        "rel_all_scores": [[0.1, 0.6, 0.3], [0.8, 0.15, 0.05], [0.3, 0.7, 0], [1, 0, 0]],
    }
    info = {
        "idx_to_files": ["/elsewhere/a.png", "/elsewhere/b.png"],
        "ind_to_classes": ["__background__", "jockey", "horse", "cap"],
        "ind_to_predicates": ["__background__", "on", "riding"],
    }
    adjustment = {"format_version": 1, "predicates": ["riding", "on"], "weights": [3, 1], "rank_factors": []}
    files = {
        "custom_prediction": {0: image, 1: image},
        "custom_data_info": info,
        "up": adjustment | {"setting": "Up"},
    }
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    (tmp_path / "photos").mkdir()
    for name in ("a.png", "b.png"):
        painted().save(tmp_path / "photos" / name)
    return tmp_path


def draw(folder, *adjustment, **options):
    return sgg_core.graph_predictions(
        folder / "photos/a.png", folder / "custom_prediction.json", *adjustment, **options
    )


def triplets(drawing):
    return [" ".join(row) for row in drawing.to_frame()[["subject", "predicate", "object"]].to_numpy()]


def test_the_graph_is_the_models_own_ranking_on_the_photos_pixels(folder):
    drawing = draw(folder)
    assert triplets(drawing) == ["jockey on horse", "horse on jockey", "cap on jockey"]
    np.testing.assert_allclose(drawing.to_frame()["score"], [0.48, 0.12, 0.07], rtol=1e-5)
    np.testing.assert_allclose(drawing.graph.nodes[0].box, [160, 50, 240, 200], atol=1)
    assert triplets(draw(folder, relations=1)) == ["jockey on horse"]
    assert triplets(draw(folder, threshold=0.5)) == ["jockey on horse", "horse on jockey"]
    assert triplets(draw(folder, predicates="Riding")) == ["jockey riding horse", "horse riding jockey"]


def test_an_exported_adjustment_is_applied_by_name(folder):
    drawing = draw(folder, folder / "up.json", relations=1)
    assert drawing.graphs[0].edges[0].predicate == "on" and drawing.panels[1].subtitle == "Up"
    assert drawing.to_frame().iloc[0].tolist() == ["jockey", "riding", "horse", pytest.approx(0.72), "was on"]
    for source in ("up.json", "custom_data_info.json", "photos/a.png"):
        with pytest.raises(InputError, match="one of the inputs"):
            drawing.save(folder / source)


def test_a_folder_is_written_as_json_around_a_photo_without_predictions(folder):
    shutil.copy(folder / "photos/a.png", folder / "photos/c.png")
    options = "--predictions", folder / "custom_prediction.json", "--out", folder / "out", "--relations", 100
    result = cli("graph", folder / "photos", *options, "--format", "json")
    assert result.exit_code == 1 and "c.png" in result.stderr and "1 of 3" in result.stderr
    written = {
        path.name: len(json.loads(path.read_text())["relations"]) for path in (folder / "out").iterdir()
    }
    assert written == {"a.json": 3, "b.json": 3}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--out custom_data_info.json", "one of the inputs"),
        ("--out up.json --adjustment up.json", "one of the inputs"),
        ("--out g.svg --method frontier", "as --adjustment"),
        ("--out g.svg --alpha 3", "does not go with --predictions"),
        ("--out g.svg --relations 51", "at most 50"),
        ("--out g.svg --format json", "is not a .json file"),
        ("--out g.svg --predicates under", "no predicate 'under'"),
    ],
)
def test_a_mistake_is_named(folder, monkeypatch, options, words):
    monkeypatch.chdir(folder)
    result = cli("graph", "photos/a.png", "--predictions", "custom_prediction.json", *options.split())
    assert result.exit_code == 1 and words in result.stderr


def test_imported_predictions_are_browsed_with_an_uploaded_photo_and_adjustment(folder, home, monkeypatch):
    assert "Import" in open_page(monkeypatch, "own_graphs").info[0].value
    (folder / "photos").rename(folder / "kept apart")
    assert cli("data", "import", folder / "custom_prediction.json", "--name", "mine").exit_code == 0
    app = open_page(monkeypatch, "own_graphs")
    assert ">jockey<" in drawn(app) and "data:image" not in drawn(app)
    upload(app, ("b.png", (folder / "kept apart/b.png").read_bytes()))
    assert app.number_input("image-number").value == 2 and "data:image" in drawn(app)
    app.file_uploader[1].set_value(("up.json", (folder / "up.json").read_bytes(), "application/json")).run()
    assert app.dataframe[0].value["change"][0] == "was on"


def test_a_list_without_scores_is_drawn_as_it_stands_and_given_none(folder):
    ends = {
        "subject": "Man",
        "subject_box": [160, 50, 240, 200],
        "object": "horse",
        "object_box": [60, 130, 340, 290],
    }
    listed = [ends | {"predicate": predicate} for predicate in ("galloping on", "on")]
    (folder / "list.jsonl").write_text(json.dumps({"image": "a.png", "triplets": listed}))
    drawing = sgg_core.graph_predictions(folder / "photos/a.png", folder / "list.jsonl")
    assert json.loads(drawing.export("json"))["relations"] == [
        {"subject": ANY, "predicate": predicate, "object": ANY} for predicate in ("galloping on", "on")
    ]
    assert len(drawing.graph.nodes) == 2 and ">galloping on<" in drawing.svg()
    with pytest.raises(InputError, match="needs a probability"):
        sgg_core.graph_predictions(folder / "photos/a.png", folder / "list.jsonl", folder / "up.json")


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ([0.4, 0.2, 0.6, 0.7], "fractions"),
        ([160, 50, 80, 150], "end before"),
        ([400, 160, 600, 660], "outside"),
    ],
    ids=["fractions", "width and height", "thousandths"],
)
def test_boxes_in_another_convention_are_refused(folder, box, words):
    triplet = {"subject": "man", "subject_box": box, "predicate": "on", "object": "horse", "object_box": box}
    (folder / "list.jsonl").write_text(json.dumps({"image": "a.png", "triplets": [triplet]}))
    (folder / "boxes.json").write_text(json.dumps({"objects": [{"label": "man", "box": box}]}))
    for option, file in [("--predictions", "list.jsonl"), ("--objects", "boxes.json")]:
        result = cli("graph", folder / "photos/a.png", option, folder / file, "--out", folder / "g.svg")
        assert words in result.stderr and "x1, y1, x2, y2" in result.stderr


@needs_data
def test_the_predictions_that_the_app_was_started_with_are_browsed_too(home, monkeypatch):
    source = RunSpec(str(SLICE), predictions=str(DATA / "reference" / "sgdet" / "eval_results.pytorch"))
    app = open_page(monkeypatch, "own_graphs", source, image="2315602", relations=3)
    assert len(app.dataframe[0].value) == 3 and "data:image" in drawn(app)
