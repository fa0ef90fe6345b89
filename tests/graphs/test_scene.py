from collections import Counter

import numpy as np
import pytest

from sgg_core import Comparison, open_run
from sgg_core.graphs.scene import COMMON, MOST_TRUE, SceneView, browsing_order, next_with
from tests.app_support import SMALL
from tests.support import DATA, needs_data


def comparison_of(run, **options):
    return Comparison(run.evaluate(**options), run.evaluate("frontier", **options))


def assert_agrees_with_the_evaluator(comparison, image):
    view = SceneView(comparison, image)
    scene, (truth, *sides) = view.scene, view.drawing(None).graphs
    rows = np.flatnonzero(comparison.after.scenes.triplet_images == image)[:MOST_TRUE]
    true = [
        (tuple(ends), scene.vocabulary.predicates[p])
        for ends, p in zip(scene.pairs.ends.tolist(), scene.predicates)
    ]
    for graph, evaluation, verdict in zip(
        [truth, *sides], [comparison.after, comparison.before, comparison.after], ["hit", "right", "right"]
    ):
        hit = {triplet for triplet, row in zip(true, rows) if evaluation.hits[row]}
        assert {(edge.ends, edge.predicate) for edge in graph.edges if edge.verdict == verdict} == hit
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
    view = SceneView(comparison, int(order[next_with(comparison, "fixed", order, len(order) - 1)]))
    triplet = view.most_telling
    scores = view.pair_scores(triplet)
    assert view.status[triplet] == "fixed" and scores["after"].idxmax().endswith(" (true)")
    truth, _, after = view.drawing(None, focus=triplet).graphs
    assert [[edge.verdict for edge in graph.edges if edge.focus] for graph in (truth, after)] == [
        ["hit"],
        ["right"],
    ]
    assert "Simulated" in view.drawing(None).svg()
