import json
from dataclasses import replace

import numpy as np
import pytest

from sgg_core.adjustment import Adjustment, CrossFitted
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODES, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import group_of_predicates
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.metrics import KS, accuracy, recall_metrics
from sgg_core.evaluation.ranking import best_predicates, rank_triplets
from sgg_core.support import compiled, ragged
from tests.evaluation import plain
from tests.generated import generated_trial
from tests.support import DATA, cli_json, needs_data

# Predicates, and the shape of the factors. 50 and 70 fill whole vector registers and leave a remainder.
SHAPES = [(1, ()), (5, ()), (5, (0,)), (5, (2,)), (5, (5,)), (12, (10,)), (17, ()), (50, ()), (70, (3,))]


def case(seed, mode, shape):
    predicates, ranks = shape
    factors = np.random.default_rng(seed).choice([0.25, 0.5, 1, 2, 4], (predicates, *ranks))
    return generated_trial(seed, mode, predicates=predicates, ties=seed % 2 == 0), factors


def all_metrics(trial, fitted=None, ks=KS, zero_shot=None):
    outcomes = {constrained: trial.outcome(fitted, constrained) for constrained in (True, False)}
    return recall_metrics(outcomes, ks, None, zero_shot) | accuracy(trial, fitted, ks)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_metric_agrees_with_its_plain_definition(mode, shape):
    for seed in range(4):
        trial, factors = case(seed, mode, shape)
        zero_shot = np.arange(len(trial.scenes.predicates)) % 3 == 0
        ks = (1, 3, 8, 100)
        found = all_metrics(trial, Adjustment(factors), ks, zero_shot=zero_shot)
        for k in ks:
            expected = plain.metrics(trial, factors, k, zero_shot)
            assert {name: found[name] for name in expected} == pytest.approx(expected)
        assert ("A@1" in found) == (mode != "sgdet")


@pytest.mark.parametrize("graph_constraint", [True, False])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_ranked_triplets_agree_with_a_plain_sort(graph_constraint, shape):
    for seed in range(4):
        trial, factors = case(seed, "sgdet", shape)
        scores, adjustment = trial.scores, Adjustment(factors)
        ranking = rank_triplets(scores, adjustment, 7, 1 if graph_constraint else None)
        for image in range(len(scores)):
            rows = ragged.span(ranking.offsets, image)
            found = list(zip(ranking.pairs[rows], ranking.predicates[rows], ranking.scores[rows]))
            assert found == plain.ranked(scores, image, factors, graph_constraint)[:7]
        adjusted = [plain.adjusted(row, factors) for row in scores.foreground]
        assert adjustment.apply(scores.foreground).tolist() == np.array(adjusted).tolist()
        said = best_predicates(scores, adjustment, np.arange(len(scores.pairs)))
        assert said.tolist() == np.where(np.any(adjusted, axis=1), np.argmax(adjusted, axis=1), -1).tolist()


def test_one_trial_answers_every_beta_in_any_order():
    trial = generated_trial(0, "sgdet", predicates=17, ties=False)
    unseen = np.ones(len(trial.scenes.predicates), bool)
    for beta in (2, 1, 3, 0, 10, 14):
        factors = np.random.default_rng(beta).choice([0.01, 1, 100], (17, beta))
        expected = plain.metrics(trial, factors, 8, unseen)
        found = all_metrics(trial, Adjustment(factors), [8], unseen)
        assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_each_fold_is_scored_with_its_own_adjustment():
    trial, random = generated_trial(1, images=30), np.random.default_rng(0)
    adjustments = tuple(Adjustment(random.random(5)) for _ in range(3))
    fitted = CrossFitted(adjustments, np.arange(30) % 3)
    pairs = np.arange(len(trial.scores.pairs))
    for fold, adjustment in enumerate(adjustments):
        rows = trial.scenes.triplet_images % 3 == fold
        assert (trial.outcome(fitted).ranks == trial.outcome(adjustment).ranks)[rows].all()
        same = best_predicates(trial.scores, fitted, pairs) == best_predicates(
            trial.scores, adjustment, pairs
        )
        assert same[ragged.owners(trial.scores.pairs.offsets) % 3 == fold].all()


def test_absent_predicates_count_0_and_are_left_out_of_the_mean_over_those_present():
    trial = generated_trial(0, predicates=70)
    metrics, present = all_metrics(trial), len(set(trial.scenes.predicates))
    assert metrics["ng-present-mR@100"] == pytest.approx(metrics["ng-mR@100"] * 70 / present)
    assert metrics["ng-R@AVG"] == pytest.approx(np.mean([metrics[f"ng-R@{k}"] for k in (20, 50, 100)]))


def test_groups_are_15_20_15_by_count():
    assert group_of_predicates(np.arange(50)).tolist() == [2] * 15 + [1] * 20 + [0] * 15


@needs_data
@pytest.mark.parametrize("mode", MODES)
def test_the_command_gives_the_benchmarks_own_figures(mode):
    folder = DATA / "reference" / mode
    expected = json.loads((folder / "expected.json").read_text())
    zero_shot = DATA / "reference" / "zero_shot_triplets.json"
    found = cli_json("evaluate", "--predictions", folder / "eval_results.pytorch", "--zero-shot", zero_shot)
    assert (found["mode"], found["images"]) == (mode, expected["images"])
    assert {name: found["metrics"][name] for name in expected["metrics"]} == pytest.approx(
        expected["metrics"], abs=0.01
    )
    for k, recalls in expected["recall_per_predicate"].items():
        assert found["recall_per_predicate"][k] == pytest.approx(recalls, abs=0.01)
    assert found["predicates_with_ground_truth"] == expected["predicates_with_ground_truth"]


def test_sharing_the_work_between_cores_changes_no_rank(monkeypatch):
    def results():
        trial, factors = case(0, "sgdet", (12, (3,)))
        pairs, adjustment = np.arange(len(trial.scores.pairs)), Adjustment(factors)
        ranks = [trial.outcome(adjustment, constrained).ranks.tolist() for constrained in (True, False)]
        return ranks, best_predicates(trial.scores, adjustment, pairs).tolist()

    alone = results()
    monkeypatch.setattr(compiled, "CORES", 3)
    monkeypatch.setattr(compiled, "ROWS_A_CORE", 1)
    assert results() == alone


@pytest.mark.parametrize("graph_constraint", [True, False])
def test_a_score_of_0_is_no_prediction(graph_constraint):
    trial = generated_trial(0)
    only_last = np.zeros_like(trial.scores.foreground)
    only_last[::2, -1] = 1
    sparse = MatchedScores(trial.scenes, replace(trial.scores, foreground=only_last))
    hits = sparse.outcome(None, graph_constraint).hits(1000)
    assert set(trial.scenes.predicates[hits]) == {4}


@pytest.mark.parametrize("graph_constraint", [True, False])
@pytest.mark.parametrize("ranks", [(), (2,)])
def test_an_image_with_many_true_triplets_is_ranked_as_one_with_few(graph_constraint, ranks):
    trial, factors = case(0, "sgdet", (5, ranks))
    scenes, rows = trial.scenes, np.arange(len(trial.scenes.predicates)).repeat(300)
    pairs = Pairs(300 * scenes.pairs.offsets, scenes.pairs.ends[rows])
    crowded = MatchedScores(replace(scenes, pairs=pairs, predicates=scenes.predicates[rows]), trial.scores)
    few, many = (each.outcome(Adjustment(factors), graph_constraint).ranks for each in (trial, crowded))
    assert (few < 100).any()
    assert many.tolist() == few[rows].tolist()


def crowd(xyxy):
    """One image at the limits: 500 objects of one class, and 20,000 true triplets."""
    random, names = np.random.default_rng(0), np.array(["crowd"])
    objects = Objects(np.array([0, 500]), np.float32(xyxy), np.zeros(500, np.int32), np.ones(500, np.float32))
    pairs = Pairs.between(objects)
    rows, predicates = random.choice(len(pairs), 20_000), random.integers(8, size=20_000, dtype=np.int32)
    related, size = Pairs(np.array([0, 20_000]), pairs.ends[rows]), np.float32([[5000, 9]])
    scenes = Scenes(Vocabulary(("a",), tuple("abcdefgh")), names, names, size, objects, related, predicates)
    foreground = random.permutation(8 * len(pairs)).astype(np.float32).reshape(-1, 8) + 1
    return MatchedScores(scenes, Scores("predcls", objects, pairs, foreground, foreground[:, 0])), rows


def test_an_image_at_the_limits_is_ranked():
    trial, rows = crowd(np.arange(500)[:, None] * [10, 0, 10, 0] + [0, 0, 9, 9])
    values = trial.scores.foreground
    assert (trial.outcome(None, False).ranks == values.size - values[rows, trial.scenes.predicates]).all()


def test_an_image_whose_boxes_all_match_each_other_is_refused():
    with pytest.raises(InputError, match="In image 1, so many boxes of one class overlap"):
        crowd(np.tile([0, 0, 9, 9], (500, 1)))[0].outcome()
