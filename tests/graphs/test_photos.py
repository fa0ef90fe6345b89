import json

import numpy as np
import pytest
from PIL import Image

from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import PhotoModel, graph_photo
from sgg_core.models.recipe import Recipe
from sgg_core.models.store import find_model
from sgg_core.models.training import train
from sgg_core.runs.spec import RunSpec
from tests.support import cli
from tests.vision.support import RIDER, SAMPLES, painted, real_detector, use_colour_finder


@pytest.fixture
def rider(tmp_path, monkeypatch):
    use_colour_finder(monkeypatch)
    painted().save(tmp_path / "rider.png")
    return tmp_path / "rider.png"


def triplets(drawing):
    return set(drawing.to_frame()[["subject", "predicate", "object"]].itertuples(index=False, name=None))


def test_the_command_writes_the_graph(rider, tmp_path):
    result = cli("graph", rider, "--out", tmp_path / "new" / "graph.JSON")
    assert result.exit_code == 0 and "man wearing hat" in result.stdout
    content = json.loads((tmp_path / "new" / "graph.JSON").read_text())
    assert set(content) == {"width", "height", "objects", "relations"}
    for found in content["objects"]:
        np.testing.assert_allclose(found["box"], RIDER[found["label"]], atol=1)
    scores = [relation["score"] for relation in content["relations"]]
    assert len(scores) >= 2 and scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_works_without_a_dataset(rider, method):
    drawing = graph_photo(rider, method, alpha=5)
    assert [panel.title for panel in drawing.panels] == ["Before", "After"]
    assert drawing.graph.edges and drawing.graphs[0] == graph_photo(rider).graph


def test_a_photo_is_adjusted_by_the_models_own_training_counts(rider):
    card, drawing = find_model(), graph_photo(rider, "prior", tau=0.1)
    before, after = (
        {edge.predicate: edge.score for edge in graph.edges}["wearing"] for graph in drawing.graphs
    )
    prior = card.evidence.counts[card.vocabulary.predicates.index("wearing")] / card.evidence.counts.sum()
    assert after / before == pytest.approx(prior**-0.1, rel=1e-4)


@pytest.mark.parametrize("populations", ["psi", "context"])
def test_alpha_is_derived_for_a_model_that_was_not_trained_with_it(rider, home, populations):
    train(open_dataset("simulated:300"), "mine", Recipe(backbone="frequency"))
    drawing = graph_photo(rider, model="mine", alpha=10, populations=populations, fill=True)
    assert drawing.panels[1].subtitle.startswith("α 10 (derived")
    assert ("context" in drawing.panels[1].subtitle) == (populations == "context")
    before, after = ([edge.score for edge in graph.edges] for graph in drawing.graphs)
    assert before != pytest.approx(after, rel=1e-3)


def test_the_bundled_models_take_context_populations_but_not_with_their_logits(rider):
    drawing = graph_photo(rider, "adaptive", alpha=5, populations="context")
    assert "α 5 (derived, context populations)" in drawing.panels[1].subtitle and drawing.graph.edges
    with pytest.raises(InputError, match="trained, not derived"):
        graph_photo(rider, "tde", alpha=5, populations="context")


def test_a_users_function_adjusts_a_photo(rider):
    def only_near(pairs):
        return pairs.scores * (np.array(pairs.predicate_names) == "near")

    edges = graph_photo(rider, only_near).graph.edges
    assert {(edge.predicate, edge.doubtful) for edge in edges} == {("near", True)}


def test_names_and_predicates_limit_what_is_said_and_their_files_are_kept(rider, tmp_path):
    (tmp_path / "names.json").write_text('["man", "horse", "unicorn"]')
    drawing = graph_photo(rider, names=tmp_path / "names.json", predicates="On, holding")
    assert triplets(drawing) == {("man", "on", "horse")} and len(drawing.graph.nodes) == 2
    with pytest.raises(InputError, match="one of the inputs"):
        drawing.save(tmp_path / "names.json")
    with pytest.raises(InputError, match=r"no predicate 'juggling'\. Choose from above"):
        graph_photo(rider, predicates=["juggling"])


def test_a_given_object_may_have_any_name(rider):
    nodes = [Node("Donkey", RIDER["horse"]), Node("Man", list(RIDER["man"])), Node("theremin", (0, 0, 9, 9))]
    assert ("Man", "Donkey") in {
        (subject, end) for subject, _, end in triplets(graph_photo(rider, objects=nodes))
    }


def test_nothing_of_a_photo_is_stored(rider, home):
    graph_photo(rider.read_bytes())
    assert {path.name.split("-")[0] for path in home.glob("*/[!.]*")} == {"texts"}


@pytest.mark.parametrize(
    ("boxes", "words"), [({}, "No object was found"), ({"man": RIDER["man"]}, "Only one object")]
)
def test_a_photo_with_nothing_or_one_thing_says_so(rider, boxes, words):
    painted(boxes).save(rider)
    result = cli("graph", rider, "--out", rider.with_suffix(".svg"))
    assert result.exit_code == 0 and words in result.stdout and words in rider.with_suffix(".svg").read_text()


def test_boxes_can_be_given_where_there_is_no_detector(tmp_path, monkeypatch):
    monkeypatch.setenv("SGG_LENS_CHECKER", str(tmp_path / "none"))
    photo, boxes = tmp_path / "rider.png", tmp_path / "boxes.json"
    painted().save(photo)
    boxes.write_text(json.dumps({"objects": [{"label": name, "box": box} for name, box in RIDER.items()]}))
    arguments = "graph", photo, "--detector", tmp_path / "none", "--out", tmp_path / "g.svg"
    assert "no such folder" in cli(*arguments).stderr
    assert "man wearing hat" in cli(*arguments, "--objects", boxes).stdout


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (Node(" ", (0, 0, 9, 9)), "has no name"),
        (Node("man", (50, 50, 9, 9)), "x1, y1, x2, y2"),
        (Node("man", (500, 0, 600, 9)), "outside"),
        (Node("man", (0, 0, 4000, 3000)), "outside"),
        (Node("man", (-1e300, 0, 9, 9)), "outside"),
        (Node("man", (0, 0, 9, 9), -1), "score"),
    ],
)
def test_a_given_object_that_cannot_be_is_refused(rider, node, words):
    with pytest.raises(InputError, match=words):
        graph_photo(rider, objects=[node])


def test_exported_boxes_serve_only_a_photo_of_their_size(rider, tmp_path):
    drawing = graph_photo(rider, objects=[Node(name, tuple(np.float32(box))) for name, box in RIDER.items()])
    drawing.save(tmp_path / "boxes.json")
    assert graph_photo(rider, objects=tmp_path / "boxes.json").graph == drawing.graph
    painted().resize((800, 600)).save(rider)
    with pytest.raises(InputError, match="400 × 300, and this one is 800 × 600"):
        graph_photo(rider, objects=tmp_path / "boxes.json")


@pytest.mark.parametrize("option", [{"threshold": 15}, {"threshold": np.nan}, {"relations": 0}], ids=str)
def test_an_option_out_of_range_is_refused(rider, option):
    with pytest.raises(InputError, match="must be a"):
        graph_photo(rider, **option)


def test_a_tilde_is_the_home_folder(rider, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    graph_photo("~/rider.png").save("~/rider.json")
    assert graph_photo(rider, objects="~/rider.json").graph.edges and (tmp_path / "rider.json").exists()


def test_the_real_detector_sees_one_cup_however_it_is_saved(tmp_path):
    real_detector()
    plain, exif = graph_photo(SAMPLES / "coffee.jpg", check=False), Image.Exif()
    assert ("cup", "on", "saucer") in triplets(plain)
    exif[0x0112] = 6
    turned = Image.open(SAMPLES / "coffee.jpg").resize((3000, 2000)).rotate(90, expand=True).convert("CMYK")
    turned.save(tmp_path / "phone.JPG", exif=exif, quality=95)
    phone = graph_photo(tmp_path / "phone.JPG", check=False)
    assert ("cup", "on", "saucer") in triplets(phone)
    [cup], [same] = ([node.box for node in d.graph.nodes if node.label == "cup"] for d in (plain, phone))
    np.testing.assert_allclose(np.array(same) / 5, cup, atol=15)
    painted({}).save(tmp_path / "blank.png")
    assert graph_photo(tmp_path / "blank.png").graph.nodes == ()


@pytest.mark.parametrize(("alpha", "populations"), [(5, None), (3, "context")])
@pytest.mark.parametrize("method", ["frontier", "adaptive", "dlfe"])
def test_a_photo_gets_the_adjustment_that_its_dataset_does(alpha, populations, method):
    spec = RunSpec("simulated:1500", alpha=alpha, populations=populations)
    evaluation, model = spec.open().evaluate(method), PhotoModel.of(spec, Setting.of(method))
    first = np.array([0])
    _, adjusted = model.score(model.card, ModelInputs.given(evaluation.scenes.take(first)), "a.jpg")
    expected = evaluation.fitted.apply(evaluation.trial.scores.take(first).foreground)
    np.testing.assert_allclose(adjusted, expected, rtol=1e-3, atol=1e-7)
