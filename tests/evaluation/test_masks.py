import numpy as np
import pytest

from sgg_core.data.masks import Masks
from sgg_core.evaluation.mask_overlaps import mask_ious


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
