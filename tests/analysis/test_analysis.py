from collections import Counter

import numpy as np
import pytest

from sgg_core import Comparison, InputError, on_shared_images, open_run
from sgg_core.analysis import confusion, counts
from sgg_core.analysis.comparison import alpha_beta_grid
from sgg_core.analysis.cost import overall_cost, predicate_costs, top_k_shares
from sgg_core.analysis.feature_map import feature_map
from sgg_core.analysis.misses import HIT, MISSES, miss_kinds, miss_prices
from sgg_core.analysis.search import Query, search
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODES, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.figures.maps import population_layout
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.spec import RunSpec
from tests.generated import generated_trial, predictions_of


def run_of(trial):
    return imported_run(predictions_of("generated", trial.scenes, trial.scores))


@pytest.fixture(scope="module")
def comparison():
    run = open_run("simulated:1500")
    return Comparison(run.evaluate(), run.evaluate("frontier"))


def test_each_cause_of_a_miss_is_told_apart():
    """Eight boxes in a row. The detector loses box 0 and mislabels box 1."""
    xyxy = np.float32([[100 * n, 0, 100 * n + 50, 50] for n in range(8)])
    truth = Objects(np.array([0, 8]), xyxy, np.zeros(8, np.int32), np.ones(8, np.float32))
    found = Objects(np.array([0, 7]), xyxy[1:], np.int32([1, 0, 0, 0, 0, 0, 0]), np.ones(7, np.float32))
    cases = [  # subject, object, true predicate, predicted predicate, its score, cause
        (0, 2, 0, None, 0, "object not found"),
        (1, 2, 0, 0, 0.9, "object mislabelled"),
        (2, 3, 0, 0, 0.8, None),
        (2, 3, 1, None, 0, "another true predicate of the pair"),
        (3, 4, 0, 0, 0.1, "pair ranked below k"),
        (4, 5, 1, 0, 0.7, "wrong predicate: head"),
        (5, 6, 0, 6, 0.6, "wrong predicate: dissimilar tail"),
    ]
    ends, predicates = np.int32([case[:2] for case in cases]), np.int32([case[2] for case in cases])
    names, ids = Vocabulary(("a", "b"), tuple("pqrstuv")), np.array(["row"])
    scenes = Scenes(
        names, ids, ids, np.float32([[900, 90]]), truth, Pairs(np.array([0, 7]), ends), predicates
    )
    offered = [case for case in cases if case[3] is not None]
    foreground = np.float32([np.eye(7)[said] * score for *_, said, score, _ in offered])
    pairs = Pairs(np.array([0, 5]), np.int32([case[:2] for case in offered]) - 1)
    trial = MatchedScores(scenes, Scores("sgdet", found, pairs, foreground, np.zeros(5, np.float32)))
    kinds = miss_kinds(run_of(trial).evaluate(k=4))
    assert [None if kind == HIT else MISSES[kind] for kind in kinds] == [case[-1] for case in cases]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("graph_constraint", [True, False])
def test_the_prices_of_all_misses_make_up_what_recall_lacks(mode, graph_constraint):
    evaluation = run_of(generated_trial(4, mode, images=80, predicates=9)).evaluate(
        k=4, graph_constraint=graph_constraint
    )
    prices = miss_prices(evaluation)
    assert prices["triplets"].sum() == (~evaluation.hits).sum()
    for name in ("R", "mR"):
        assert prices[name].sum() + evaluation.headline[name] == pytest.approx(100)
    assert prices["triplets"].iloc[4:].any()


def test_confusion_and_precision_agree_with_counting_by_hand():
    trial = generated_trial(6, images=80, ties=False)
    evaluation = run_of(trial).evaluate()
    says = dict(zip(map(tuple, trial.scores.pairs.ends.tolist()), trial.scores.foreground.argmax(axis=1)))
    true = [
        (ends, c)
        for ends, c in zip(map(tuple, trial.scenes.pairs.ends.tolist()), trial.scenes.predicates)
        if ends in says
    ]
    cells = Counter((c, says[ends]) for ends, c in true)
    assert confusion.confusion_matrix(evaluation).tolist() == [
        [cells[r, c] for c in range(5)] for r in range(5)
    ]
    costs, pairs = predicate_costs(evaluation).sort_index(), dict(true)
    for c in range(5):
        said = [ends for ends in pairs if says[ends] == c]
        assert (costs["predicted"][c], costs["true"][c]) == (
            len(said),
            sum(label == c for _, label in set(true)),
        )
        assert costs["precision"][c] == pytest.approx(100 * np.mean([(ends, c) in true for ends in said]))
    first = confusion.true_choice(evaluation)["over triplets"][1]
    assert first == pytest.approx(100 * np.mean([says[ends] == c for ends, c in true]))
    assert first == pytest.approx(confusion.false_predictions(evaluation, evaluation)["after"]["right"])


def test_editing_a_table_of_costs_changes_no_later_one(comparison):
    costs = predicate_costs(comparison.after)
    precision = overall_cost(costs)["precision"]
    costs["right"] = 0
    assert overall_cost(predicate_costs(comparison.after))["precision"] == precision > 0


def test_heavy_debiasing_shows_as_a_cost(comparison):
    heavy = comparison.after.run.evaluate("prior", tau=1.5)
    before, after = (overall_cost(predicate_costs(each)) for each in (comparison.before, heavy))
    assert after["precision"] < before["precision"] / 2
    assert after["tail excess"] > 10 > before["tail excess"]
    assert top_k_shares(heavy).sum() == pytest.approx(100)


def test_a_click_finds_exactly_the_triplets_behind_its_number(comparison):
    scenes, names = comparison.after.scenes, comparison.after.run.vocabulary.predicates

    def count(**query):
        return len(search(scenes, Query(**query), comparison))

    cell = confusion.confusion_matrix(comparison.before)[names.index("of"), names.index("on")]
    assert count(predicate="of", predicted_before="on") == cell > 0
    row = comparison.per_predicate().set_index("predicate").loc["on"]
    assert count(predicate="on", status="broken") == row["broken"] > 0
    assert count(status="fixed") == (comparison.after.hits & ~comparison.before.hits).sum()
    assert count(miss=MISSES[4]) == miss_prices(comparison.after)["triplets"].iloc[4]
    assert count(zero_shot=True) == comparison.after.zero_shot.sum()
    kind = counts.triplet_counts(scenes).iloc[0]
    assert count(**kind[["subject", "predicate", "object"]]) == kind["count"]


def test_images_with_a_photo_come_first(comparison):
    scenes = comparison.after.scenes
    photographed = np.arange(len(scenes)) % 7 == 3
    everything, only = (search(scenes, Query(), None, photographed, only) for only in (False, True))
    assert set(scenes.triplet_images[only]) == set(np.flatnonzero(photographed))
    assert everything[: len(only)].tolist() == only.tolist()
    assert sorted(everything) == list(range(len(scenes.predicates)))


def test_runs_on_different_images_are_compared_on_those_they_share():
    trial = generated_trial(7, images=60)
    images = np.arange(50, 10, -1)
    whole, part = (
        run_of(trial).evaluate(),
        run_of(MatchedScores(trial.scenes.take(images), trial.scores.take(images))).evaluate(),
    )
    with pytest.raises(InputError, match="different images"):
        Comparison(whole, part)
    shared = Comparison(*on_shared_images(whole, part))
    assert shared.before.headline == shared.after.headline == pytest.approx(part.headline)
    with pytest.raises(InputError, match="no image with the same annotations"):
        on_shared_images(whole, run_of(generated_trial(8)).evaluate())


def test_a_grid_cell_is_what_the_sliders_give():
    source = RunSpec("simulated:300")
    grid = alpha_beta_grid(source, source.open().evaluate(k=50), "mR")
    assert grid.index.tolist() == source.alphas
    assert grid.loc[5, 3] == source.at(5).open().evaluate("adaptive", beta=3, k=50).headline["mR"]


def test_populations_hold_more_confusion_than_chance_and_no_two_nodes_meet(comparison):
    run = comparison.after.run
    shares = confusion.confusion_held(run, comparison.before, 5).mean()
    assert shares["held"] > 1.5 * shares["chance"]
    assert len(np.unique(population_layout(run.populations, 5), axis=0)) == 50


def test_umap_keeps_like_features_together(comparison):
    points = feature_map(comparison.after.scenes)
    for xy in points.pca(), points.umap():
        features, placed = (np.linalg.norm(each[:, None] - each, axis=-1) for each in (points.features, xy))
        nearest = np.argsort(features, axis=1)[:, 1]
        assert placed[np.arange(len(xy)), nearest].mean() < 0.25 * placed.mean()
