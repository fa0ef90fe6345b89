"""SceneGraphRecall and candidate_pairs, as a training loop uses them."""

import numpy as np
import pytest
import torch
from torchmetrics import MetricCollection

from sgg_core import InputError, Protocol, open_run
from sgg_core.models.metric import SceneGraphRecall
from sgg_core.models.tensors import candidate_pairs
from tests.models.support import as_dicts
from tests.support import DATA, needs_data

OBJECTS = {"boxes": [[0, 0, 9, 9], [5, 5, 20, 20], [30, 30, 60, 60]], "labels": [3, 1, 1]}
TARGET = OBJECTS | {"triplets": [[0, 1, 1], [0, 1, 0], [2, 0, 1], [2, 2, 0]]}
PREDICTION = OBJECTS | {"pairs": [[0, 1], [2, 0]], "scores": [[0.1, 0.3, 0.6], [0.2, 0.7, 0.1]]}


def validated(recall, trial, batch=16):
    predictions, targets = as_dicts(trial)
    for start in range(0, len(targets), batch):
        recall.update(predictions[start : start + batch], targets[start : start + batch])
    return {name: value.item() for name, value in recall.compute().items()}


def test_it_gives_every_recall_that_evaluate_does_in_a_state_that_does_not_grow():
    run = open_run("simulated:300", alpha=0)
    recall, evaluation = SceneGraphRecall(50, training=run.training), run.evaluate()
    size = [state.numel() for state in recall.metric_state.values()]
    values = validated(recall, evaluation.trial, 7)
    assert {"mR@100", "ng-R@20", "F@AVG", "tail-mR@50"} <= values.keys()
    expected = evaluation.result().metrics
    for name, value in values.items():
        assert "zR" in name or value == pytest.approx(expected[name], abs=1e-6), name
    unseen = ~np.isin(evaluation.scenes.triplet_codes, run.training.triplet_codes)
    assert values["zR@50"] == pytest.approx(evaluation.outcome.recall_among(unseen, 50))
    assert [state.numel() for state in recall.metric_state.values()] == size


@needs_data
@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("mode", ["predcls", "sgcls", "sgdet"])
def test_it_agrees_with_evaluate_in_every_mode(mode, stated):
    evaluation = open_run(predictions=DATA / "reference" / mode / "eval_results.pytorch").evaluate()
    values = validated(SceneGraphRecall(50, mode=mode if stated else None), evaluation.trial)
    expected = evaluation.result().metrics
    assert values == pytest.approx({name: expected[name] for name in values}, abs=1e-6)


def test_a_call_gives_the_batchs_values_and_reset_forgets(home):
    recall, nothing = SceneGraphRecall(2, ks=[1, 2]), {name: [] for name in PREDICTION}
    halved = {name: torch.tensor(value) for name, value in PREDICTION.items()}
    halved["scores"] = halved["scores"].bfloat16().requires_grad_()
    assert [recall([halved], [TARGET])[name].item() for name in ("R@1", "R@2", "ng-R@2")] == [0, 25, 25]
    assert recall([nothing], [TARGET])["R@2"] == 0
    unknown = recall([PREDICTION], [OBJECTS | {"triplets": []}])
    assert unknown.keys() == recall.compute().keys() and all(value.isnan() for value in unknown.values())
    assert recall.compute()["R@2"] == 3 * 25 / 4
    recall.reset()
    assert not recall.shares.any() and not home.exists()


@pytest.mark.parametrize(
    ("prediction", "target", "cause"),
    [
        ({"scores": [[0.3, 0.6], [0.7, 0.1]]}, {}, "first column of scores is the background"),
        ({"scores": [[0.1, -0.3, 0.6], [0.2, 0.7, 0.1]]}, {}, "If they are logits"),
        ({"scores": [[0.1, 0.3, 0.6]]}, {}, "more or fewer scores than pairs"),
        ({"pairs": [[0, 1], [3, 0]]}, {}, "an object that it does not have"),
        ({"boxes": [[0.5, 0.5, 0.6, 0.7]] * 3}, {}, "in pixels"),
        ({}, {"boxes": [[50, 50, 10, 10]] * 3}, "x1, y1, x2, y2"),
        ({}, {"triplets": [[0, 1, 2]]}, "Predicates count from 0"),
        ({}, {"triplets": [[-1, 1, 0]]}, "an object that it does not have"),
        ({}, {"labels": [1, 2]}, "more or fewer labels than boxes"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(prediction, target, cause):
    with pytest.raises(InputError, match=cause):
        SceneGraphRecall(2).update([PREDICTION | prediction], [TARGET | target])


def test_repeated_boxes_offer_one_predicate_a_pair_as_in_evaluate():
    twice = {"boxes": OBJECTS["boxes"][:2] * 2, "labels": [3, 1] * 2, "pairs": [[0, 1], [2, 3]]}
    values = SceneGraphRecall(2)([twice | {"scores": [[0, 0.6, 0], [0, 0, 0.4]]}], [TARGET])
    assert (values["R@20"], values["ng-R@20"]) == (25, 50)


def test_a_stated_mode_is_checked():
    shifted = PREDICTION | {"boxes": np.add(OBJECTS["boxes"], 30)}
    with pytest.raises(InputError, match=r"The batch is not SGCls: its box .* is not a true object"):
        SceneGraphRecall(2, mode="sgcls").update([shifted], [TARGET])
    mislabelled = PREDICTION | {"labels": [0, 0, 0]}
    recalls = [
        SceneGraphRecall(2, mode=mode)([mislabelled], [TARGET])["R@20"] for mode in ("predcls", "sgcls")
    ]
    assert recalls == [25, 0]


def test_metrics_with_other_options_stay_apart_in_a_collection():
    both = MetricCollection({"strict": SceneGraphRecall(2, ks=[1]), "wide": SceneGraphRecall(2, ks=[100])})
    first = OBJECTS | {"triplets": [[0, 1, 1]]}
    both.update([PREDICTION | {"pairs": [[0, 1]], "scores": [[0.1, 0.3, 0.6]]}], [first])  # equal states
    both.update([PREDICTION], [first])  # the hit is second
    assert (both.compute()["R@1"], both.compute()["R@100"]) == (50, 100)


@pytest.mark.parametrize(
    ("side", "field", "whose"),
    [
        (0, "labels", "predictions' object labels"),
        (1, "labels", "targets' object labels"),
        (1, "triplets", "predicates"),
    ],
)
def test_labels_that_count_from_1_are_refused(side, field, whose):
    scores = [[0.1, 0.1, 0.7, 0.1], [0.1, 0.7, 0.1, 0.1]]
    given = [PREDICTION | {"scores": scores}, OBJECTS | {"triplets": [[0, 1, 1], [2, 0, 0]]}]
    assert SceneGraphRecall(3)([given[0]], [given[1]])["R@100"] == 100
    given[side][field] = np.add(given[side][field], 1 if field == "labels" else [0, 0, 1])
    (recall := SceneGraphRecall(3)).update([given[0]], [given[1]])
    with pytest.raises(InputError, match=f"{whose} seem to count from 1"):
        recall.compute()


def test_candidate_pairs_have_one_of_their_labels_or_all_of_them():
    pairs, weights = candidate_pairs(TARGET, predicates=2)
    assert pairs.tolist() == [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]]
    assert weights.tolist() == [[0, 1, 1], *[[1, 0, 0]] * 3, [0, 0, 1], [1, 0, 0]]
    torch.manual_seed(0)
    drawn = {tuple(candidate_pairs(TARGET)[1].tolist()) for _ in range(20)}
    assert drawn == {(1, 0, 0, 0, 2, 0), (2, 0, 0, 0, 2, 0)}
    assert [part.shape for part in candidate_pairs(dict.fromkeys(TARGET, ()))] == [(0, 2), (0,)]


def test_a_datasets_read_only_numpy_arrays_serve_as_targets():
    target = {
        name: np.array(value, np.float32 if name == "boxes" else np.int32) for name, value in TARGET.items()
    }
    for array in target.values():
        array.flags.writeable = False
    unrelated = target | {"triplets": np.empty((0, 3), np.int32)}
    assert torch.equal(candidate_pairs(target, predicates=2)[1], candidate_pairs(TARGET, predicates=2)[1])
    assert not candidate_pairs(unrelated)[1].any()
    assert SceneGraphRecall(2)([PREDICTION] * 2, [target, unrelated])["R@20"] == 25


def test_detected_pairs_take_the_labels_of_the_triplets_that_they_match():
    detections = {"boxes": [[31, 29, 60, 62], [0, 0, 9, 10], [5, 5, 20, 20]], "labels": [1, 3, 2]}
    assert candidate_pairs(TARGET, detections)[1].tolist() == [2, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "protocol", ["open-images", "ovsgtr", "sgbench", "r1-sgg", Protocol.of("vrd", pair_limit=10)]
)
def test_it_counts_by_a_protocol_as_evaluate_does(protocol):
    run = open_run("simulated:600", predictions=open_run("simulated:600").trial().scores, protocol=protocol)
    expected, (predictions, targets) = run.evaluate().result().metrics, as_dicts(run.trial())
    recall = SceneGraphRecall(50, training=run.training, protocol=protocol)
    for start in range(0, len(targets), 7):
        recall.update(predictions[start : start + 7], targets[start : start + 7])
    found = {name: value.item() for name, value in recall.compute().items()}
    assert found == pytest.approx({name: expected[name] for name in found})
    assert run.evaluate().own_metrics.keys() <= found.keys()
    recall.reset()
    assert all(value.isnan() for value in recall.compute().values())


def test_masks_are_matched_where_they_are_given():
    masks = torch.zeros(2, 20, 30, dtype=torch.bool)
    masks[0, :10, :10] = masks[1, 10:, 10:] = True
    hollow = masks.clone()
    hollow[0, 1:9, 1:9] = False  # the same box, and 36 of its 100 pixels
    target = {"masks": masks, "labels": [0, 1], "triplets": [[0, 1, 0]]}

    def recall(found, **options):
        metric = SceneGraphRecall(1, **options)
        metric.update([{"labels": [0, 1], "pairs": [[0, 1]], "scores": [[0.1, 0.9]], **found}], [target])
        return metric.compute()["R@20"].item()

    assert (
        recall({"masks": masks}),
        recall({"masks": hollow}),
        recall({"masks": hollow}, protocol="sgbench"),
    ) == (100, 0, 0)
    assert recall({"masks": hollow}, protocol=Protocol.of(match="boxes")) == 100
    for protocol in "open-images", "vrd":  # their own metrics are of boxes
        with pytest.raises(InputError, match="needs to be told what to match"):
            recall({"masks": hollow}, protocol=protocol)
        assert recall({"masks": hollow}, protocol=Protocol.of(protocol, match="masks")) == 0
    for found, cause in [
        ({"boxes": [[0, 0, 10, 10], [10, 10, 30, 20]]}, "both the predictions and the targets need"),
        ({"masks": masks[:, :, :25]}, "differ in size"),
        ({"masks": masks * 0.7}, "Threshold any probabilities"),
        ({"masks": masks[:1]}, "one mask for each label"),
    ]:
        with pytest.raises(InputError, match=cause):
            recall(found)
