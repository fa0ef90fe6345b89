import numpy as np
import pytest

from sgg_core import open_run, scores_from_arrays
from sgg_core.adjustment import Adjustment
from sgg_core.data.masks import Masks
from sgg_core.evaluation.mask_overlaps import mask_ious
from tests.formats import panoptic


@pytest.fixture
def dense():
    """Noise of every density, from empty to full."""
    return np.random.default_rng(0).random((12, 7, 9)) < np.linspace(0, 1, 12)[:, None, None] ** 3


def test_masks_decode_to_what_was_encoded(dense):
    masks = Masks.joined([Masks.of(dense[:5] * np.uint8(255)), Masks.of(dense[:0]), Masks.of(dense[5:])])
    assert np.array_equal([masks.dense(row) for row in range(12)], dense)
    assert np.array_equal(masks.take(np.array([8, 3])).dense(0), dense[8])


def test_a_masks_box_encloses_its_pixels(dense):
    for mask, box in zip(dense, Masks.of(dense).xyxy.tolist()):
        y, x = np.nonzero(mask)
        assert box == ([x.min(), y.min(), x.max() + 1, y.max() + 1] if mask.any() else [0, 0, 0, 0])


def test_ious_are_those_of_the_pixels(dense):
    masks, (first, second) = Masks.of(dense), np.indices((12, 12)).reshape(2, -1)
    shared, either = ((join(dense[first], dense[second])).sum((1, 2)) for join in (np.minimum, np.maximum))
    assert mask_ious(masks.take(first), masks.take(second)) == pytest.approx(shared / either.clip(1))


def single_mask_hits(graph, said, weights, k):
    """The protocol as its paper tells it, on pixels."""

    def iou(a, b):
        return (a & b).sum() / (a | b).sum()

    masks, owners, painted = said["masks"], {}, {}
    order, free = np.argsort(-said["object_scores"]).tolist(), np.ones_like(masks[0])
    for place, row in enumerate(order):
        if row not in owners and (masks[row] & free).any():
            painted[row], free = masks[row] & free, free & ~masks[row]
            owners = {other: row for other in order[place:] if iou(masks[row], masks[other]) >= 0.5} | owners
    true = {
        row: number
        for row, mask in painted.items()
        for number, (its, label) in enumerate(zip(panoptic.masks_of(graph), graph.labels))
        if label == said["labels"][row] and iou(mask, its) > 0.5
    }
    scores = (
        said["scores"][:, 1:] * weights * said["object_scores"][said["pairs"]].prod(axis=1, keepdims=True)
    )
    first = {}
    for pair in np.argsort(-scores.max(axis=1)):
        if None not in (ends := tuple(map(owners.get, said["pairs"][pair]))):
            first.setdefault(ends, scores[pair].argmax())
    top = [
        [true.get(subject), true.get(object_), predicate] for (subject, object_), predicate in first.items()
    ]
    return [triplet in top[:k] for triplet in graph.triplets]


@pytest.mark.parametrize("weights", [[1, 1, 1], [0.2, 1, 3]])
def test_the_single_mask_protocol_under_an_adjustment(tmp_path, weights):
    graphs = panoptic.some_graphs(40)
    said = panoptic.outputs(graphs)
    trial = open_run(panoptic.psg(tmp_path, [], graphs), predictions=scores_from_arrays(said)).trial()
    outcome = trial.fair_outcome(Adjustment(np.float32(weights)))
    for k in 3, 10, 100:
        expected = [hit for each in zip(graphs, said) for hit in single_mask_hits(*each, weights, k)]
        assert outcome.hits(k).tolist() == expected and any(expected)
