from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from sgg_core import Comparison, open_run
from sgg_core.data.dataset import Dataset
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.graphs.browsing import browsing_order, next_with
from sgg_core.graphs.scene import COMMON, MOST_TRUE, SceneView
from sgg_core.models.store import find_model
from sgg_core.runs.from_model import model_run
from sgg_core.runs.from_predictions import imported_run
from tests.app_support import SMALL
from tests.generated import predictions_of
from tests.support import DATA, needs_data
from tests.vision.support import RIDER


def comparison_of(run, **options):
    return Comparison(run.evaluate(**options), run.evaluate("frontier", **options))


def assert_agrees_with_the_evaluator(comparison, image):
    view = SceneView(comparison, image)
    scene, (truth, *sides) = view.scene, view.drawing(None).graphs
    every_row = np.flatnonzero(comparison.after.scenes.triplet_images == image)
    rows = every_row[:MOST_TRUE]

    def words(triplet):
        (subject, object_), predicate = triplet
        return truth.nodes[subject].label, predicate, truth.nodes[object_].label

    true = [
        (tuple(ends), scene.vocabulary.predicates[p])
        for ends, p in zip(scene.pairs.ends.tolist(), scene.predicates)
    ]
    for graph, evaluation, verdict in zip(
        [truth, *sides], [comparison.after, comparison.before, comparison.after], ["hit", "right", "right"]
    ):
        hit = {triplet for triplet, row in zip(true, rows) if evaluation.hits[row]}
        ticked = {(edge.ends, edge.predicate) for edge in graph.edges if edge.verdict == verdict}
        assert ticked == hit if graph is truth else ticked >= hit
        hit_words = {words(triplet) for triplet, is_hit in zip(true, evaluation.hits[every_row]) if is_hit}
        assert set(map(words, ticked)) <= hit_words  # a further tick is a hit on coinciding boxes
    frame = view.to_frame({})
    for row, predicate, answer in zip(rows, frame["predicate"], frame["after"]):
        assert (
            answer == f"{predicate} (#{int(comparison.after.outcome.ranks[row]) + 1})"
        ) == comparison.after.hits[row]


@pytest.mark.parametrize("options", [{}, {"k": 3}, {"k": 20, "graph_constraint": False}], ids=str)
def test_hits_are_the_evaluators(options):
    comparison = comparison_of(SMALL.open(), **options)
    for image in range(25):
        assert_agrees_with_the_evaluator(comparison, image)


@needs_data
@pytest.mark.parametrize("mode", ["predcls", "sgcls", "sgdet"])
def test_hits_are_the_evaluators_for_cross_fitted_imports(mode):
    comparison = comparison_of(open_run(predictions=DATA / "reference" / mode / "eval_results.pytorch"))
    for image in browsing_order(comparison)[:15].tolist():
        assert_agrees_with_the_evaluator(comparison, image)


def test_a_prediction_that_hits_one_of_two_coinciding_men_is_not_crossed_out():
    vocabulary = find_model().vocabulary
    labels = np.int32([vocabulary.objects.index(name) for name in ("man", "man", "hat")])
    xyxy = np.float32([RIDER["man"], RIDER["man"], RIDER["hat"]])
    scenes = Scenes(
        vocabulary,
        *np.array([["twins"], ["twins.jpg"]]),
        np.float32([[400, 300]]),
        Objects(np.array([0, 3]), xyxy, labels, np.ones(3, np.float32)),
        Pairs(np.array([0, 3]), np.int32([[0, 2], [1, 2], [2, 0]])),
        np.int32([vocabulary.predicates.index(name) for name in ("wearing", "eating", "eating")]),
    )
    evaluation = model_run(find_model(), Dataset("twins", {"test": scenes}), "predcls").evaluate()
    truth, _, after = SceneView(Comparison(evaluation, evaluation), 0).drawing(None, others=0).graphs
    assert [edge.verdict for edge in truth.edges] == ["hit", "missed", "missed"]
    verdicts = {edge.ends: edge.verdict for edge in after.edges}
    assert verdicts == {(0, 2): "right", (1, 2): "right", (2, 0): "wrong"}


def test_a_change_is_told_against_before_not_against_the_truth():
    comparison, changed = comparison_of(SMALL.open()), 0
    for image in range(25):
        drawing = SceneView(comparison, image).drawing(None)
        said = {edge.ends: edge.predicate for edge in drawing.graphs[1].edges}
        for edge, change in zip(drawing.graph.edges, drawing.to_frame()["change"]):
            if edge.change and edge.ends in said:
                assert change == f"was {said[edge.ends]}"
                changed += 1
    assert changed


@pytest.mark.parametrize("image", [-2, 2345678, "7"])
def test_an_image_is_given_by_its_position(image):
    with pytest.raises(InputError, match="position from 0 to"):
        SceneView(comparison_of(SMALL.open()), image)


def test_plausible_means_unannotated_and_common_in_training():
    run = SMALL.open()
    comparison, (things, predicates) = comparison_of(run), (run.vocabulary.objects, run.vocabulary.predicates)
    counts = Counter((things[s], predicates[p], things[o]) for s, p, o in run.training.triplet_labels)
    verdicts = Counter()
    for image in range(40):
        before = SceneView(comparison, image).drawing(None, others=5).graphs[1]
        for edge in (edge for edge in before.edges if edge.verdict != "right"):
            common = counts[before.nodes[edge.subject].label, edge.predicate, before.nodes[edge.object].label]
            assert (edge.verdict == "plausible") == (common >= COMMON)
            verdicts[edge.verdict] += 1
    assert verdicts["plausible"] and verdicts["wrong"]


def test_the_next_fixed_scene_shows_its_pairs_scores_turn():
    comparison = comparison_of(SMALL.open())
    order = browsing_order(comparison)
    place, triplet = next_with(comparison, "fixed", order, len(order) - 1)
    view = SceneView(comparison, int(order[place]))
    scores = view.pair_scores(triplet)
    assert view.status[triplet] == "fixed" and scores["after"].idxmax().endswith(" (true)")
    truth, _, after = view.drawing(None, focus=triplet).graphs
    assert [[edge.verdict for edge in graph.edges if edge.focus] for graph in (truth, after)] == [
        ["hit"],
        ["right"],
    ]
    assert "Simulated" in view.drawing(None).svg()


def test_choosing_a_triplet_moves_no_node():
    comparison = comparison_of(SMALL.open())
    for image in browsing_order(comparison)[:5].tolist():
        view = SceneView(comparison, image)
        first, *others = (view.drawing(None, focus).layout for focus in [None, *range(len(view.status))])
        for other in others:
            np.testing.assert_equal(other.nodes, first.nodes)


@pytest.mark.parametrize("constrained", [True, False])
def test_a_score_of_zero_is_not_drawn(constrained):
    run = SMALL.open()
    scenes, scores = run.scenes("test").take(np.arange(5)), run.trial().scores.take(np.arange(5))
    silent = imported_run(predictions_of("silent", scenes, replace(scores, foreground=0 * scores.foreground)))
    view = SceneView(Comparison(*[silent.evaluate(graph_constraint=constrained)] * 2), 0)
    assert not view.drawing(None).graph.edges and view.pair_scores(0) is None
    assert set(view.to_frame({})["after"]) == {"–"}
