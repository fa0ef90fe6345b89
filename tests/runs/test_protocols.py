"""What is scored and how it is counted is what the result says."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sgg_core import Comparison, InputError, export, on_shared_images, open_run
from sgg_core.analysis.misses import MISSES, miss_kinds, miss_prices
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.protocol import Protocol
from sgg_core.data.scores import MODES, Scores
from sgg_core.evaluation.matching import same_ends
from sgg_core.runs.from_predictions import imported_run
from sgg_core.support import ragged
from tests.evaluation import plain
from tests.generated import generated_trial, predictions_of
from tests.support import cli, cli_json

DATA = "simulated:1500"


def run_of(scenes, scores, fit=None):
    return imported_run(predictions_of("mine", scenes, scores), fit)


def only(scores, kept):
    pairs = Pairs(ragged.offsets_of(kept)[scores.pairs.offsets], scores.pairs.ends[kept])
    return replace(
        scores, pairs=pairs, foreground=scores.foreground[kept], background=scores.background[kept]
    )


def test_scores_of_only_the_annotated_pairs_are_named_as_that_protocol():
    trial = open_run(DATA).trial()
    scenes, scores = trial.scenes, trial.scores
    annotated = same_ends(scores.pairs, scenes.pairs) >= 0
    either_way = annotated | (
        same_ends(replace(scores.pairs, ends=scores.pairs.ends[:, ::-1]), scenes.pairs) >= 0
    )
    zeroed = replace(scores, foreground=scores.foreground * annotated[:, None])
    for given in only(scores, annotated), only(scores, either_way), zeroed:
        result = run_of(scenes, given).evaluate().result()
        assert result.to_dict()["pairs_given"] is True
        assert "PredCls, annotated pairs given" in str(result)
    for found in scores, only(scores, scores.background < np.quantile(scores.background, 0.1)):
        assert run_of(scenes, found).mode_name == "PredCls"
    validation = open_run(DATA).trial("val")
    with pytest.raises(InputError, match="is PredCls, but mine is PredCls, annotated pairs given"):
        run_of(scenes, zeroed, predictions_of("other", validation.scenes, validation.scores))


def test_a_file_of_validation_images_is_scored_as_val_and_never_as_test(tmp_path):
    cli("export", "--data", DATA, "--split", "val", "--out", tmp_path / "val.npz")
    line = "evaluate", "--data", DATA, "--predictions", tmp_path / "val.npz"
    assert cli_json(*line, "--split", "val") == cli_json(*line)
    assert cli_json(*line)["split"] == "val"
    assert "can be scored on val here, not on test" in cli(*line, "--split", "test").stderr


def test_kinds_of_miss_depend_on_the_scores_alone():
    run = open_run(DATA)
    random = replace(run.card, recipe=replace(run.card.recipe, populations="random"), populations={})
    assert (miss_kinds(run.evaluate()) == miss_kinds(replace(run, card=random).evaluate())).all()
    unconstrained = miss_prices(run.evaluate(graph_constraint=False, k=20))["triplets"]
    assert unconstrained[MISSES[4]] > unconstrained[MISSES[2]] > 0


def test_a_hit_is_answered_by_the_predicate_that_hit():
    trial = generated_trial(3, images=80, ties=False)
    evaluation = run_of(trial.scenes, trial.scores).evaluate()
    hits = evaluation.hits
    assert (evaluation.said[hits] != trial.scenes.predicates[hits]).any()
    assert (evaluation.answers[hits] == trial.scenes.predicates[hits]).all()


def test_images_are_shared_under_any_names():
    trial = open_run(DATA).trial()
    some = np.arange(100, 20, -1)
    scenes = replace(trial.scenes.take(some), image_ids=some.astype(str))
    both = on_shared_images(open_run(DATA).evaluate(), run_of(scenes, trial.scores.take(some)).evaluate())
    assert len(both[0].scenes) == 80
    assert set(Comparison(*both).status) == {0, 3}


@pytest.mark.parametrize("mode", MODES)
def test_conventions_and_precision_agree_with_counting_by_hand(mode):
    trial, k, ones = generated_trial(2, mode, images=80), 3, np.ones(5)
    scenes, run = trial.scenes, run_of(trial.scenes, trial.scores)
    images = plain.hits(trial, ones, k, True)

    def metrics(**conventions):
        return run.counted_by(Protocol.of(**conventions)).evaluate(k=k).result(intervals=True).metrics

    distinct = [list({(*scenes.pairs.ends[v[0]], v[1]): v for v in image}.values()) for image in images]
    assert sum(map(len, distinct)) < len(scenes.predicates)
    dropped = metrics(duplicates="dropped")
    assert dropped["R@3"] == pytest.approx(plain.recall(distinct))
    by_image = [plain.recall(distinct, lambda _, p, c=c: p == c) for c in range(5)]
    assert dropped["mR@3"] == pytest.approx(np.mean(by_image))

    pooled = [100 * np.mean([hit for image in images for _, p, hit in image if p == c]) for c in range(5)]
    found = metrics(mean_recall="pooled", groups={"novel": ["P1", "p4"]})
    assert (found["mR@3"], found["novel-mR@3"]) == pytest.approx((np.mean(pooled), np.mean(pooled[1::3])))

    ranks, shares = trial.outcome().ranks, []
    for image in np.unique(scenes.triplet_images):
        right = {rank for rank in ranks[ragged.span(scenes.pairs.offsets, image)] if rank < k}
        shares.append(len(right) / max(len(plain.ranked(trial.scores, image, ones, True)[:k]), 1))
    precision, recall = 100 * np.mean(shares), plain.recall(images)
    assert (found["P@3"], found["F1@3"]) == pytest.approx(
        (precision, 2 * precision * recall / (precision + recall))
    )


def test_conventions_are_named_in_the_result(tmp_path):
    (tmp_path / "groups.json").write_text(json.dumps({"novel": ["riding", "eatin"]}))
    line = "evaluate", "--data", DATA, "--duplicates", "dropped", "--mean-recall", "pooled"
    assert (
        "'eatin', which is no predicate here. Try 'eating'"
        in cli(*line, "--groups", tmp_path / "groups.json").stderr
    )
    assert [cli_json(*line)[name] for name in ("duplicates", "mean_recall")] == ["dropped", "pooled"]
    assert "counts once.\nEach predicate's recall is pooled" in cli(*line).stdout


def test_near_equal_boxes_get_one_prediction_in_the_fair_metrics():
    scenes = generated_trial(0).scenes.take(np.array([0]))
    xyxy, labels = np.float32([[0, 0, 99, 99], [200, 0, 299, 99], [1, 0, 99, 99]]), np.zeros(3, np.int32)
    true = Objects(np.array([0, 2]), xyxy[:2], labels[:2], np.ones(2, np.float32))
    related = Pairs(np.array([0, 1]), np.int32([[0, 1]]))
    scenes = replace(scenes, objects=true, pairs=related, predicates=np.int32([1]))
    found = Objects(np.array([0, 3]), xyxy, labels, np.ones(3, np.float32))
    pairs, guesses = Pairs(np.array([0, 2]), np.int32([[0, 1], [2, 1]])), np.eye(5, dtype=np.float32)[:2]

    def metrics(*scores):
        guessed = Scores(
            "sgdet", found, pairs, guesses * np.float32(scores)[:, None], np.zeros(2, np.float32)
        )
        return run_of(scenes, guessed).evaluate().result().metrics

    assert (metrics(0.9, 0.5)["R@100"], metrics(0.9, 0.5)["fair-R@100"]) == (100, 0)
    assert "fair-R@100" not in metrics(0.5, 0.9)


def test_an_option_that_is_given_twice_is_refused():
    for twice in (
        ("--alpha", 0, "--alpha", 5),
        ("--method", "frontier", "--tail-weight", 0.3, "--tail-weight=0.7"),
    ):
        result = cli("evaluate", "--data", DATA, *twice)
        assert (result.exit_code, "is given twice" in result.stderr) == (2, True)


def test_tscm_is_another_name_of_the_adaptive_method():
    assert cli_json("evaluate", "--data", DATA, "--method", "tscm")["method"] == "adaptive"
    assert "In percent" in cli("evaluate", "--data", DATA).stdout


def test_an_export_replaces_no_file_that_was_not_named(tmp_path):
    line, beside = ("export", "--data", DATA, "--out", tmp_path / "val.json"), tmp_path / "val.psg.json"
    beside.write_text("mine")
    assert "val.psg.json, which is already there" in cli(*line).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    beside.unlink()
    assert [cli(*line).exit_code for _ in range(2)] == [0, 0]


def test_the_library_exports_over_no_input(tmp_path):
    export(open_run(DATA).evaluate(), tmp_path / "mine.npz")
    with pytest.raises(InputError, match="one of the inputs"):
        export(open_run(predictions=tmp_path / "mine.npz").evaluate("frontier"), tmp_path / "mine.npz")
