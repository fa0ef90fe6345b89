from dataclasses import replace

import numpy as np
import pytest

from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Objects
from sgg_core.models.training.examples import Examples, flippable, repeat_factors, true_labels, valid_examples
from sgg_core.simulation import simulate
from tests.models.support import ruled_scenes, tiny

RANDOM = np.random.default_rng(0)


def objects(*rows):
    xyxy, labels = (
        np.array([row[:4] for row in rows], np.float32),
        np.array([row[4] for row in rows], np.int32),
    )
    return Objects(np.array([0, len(rows)]), xyxy, labels, np.ones(len(rows), np.float32))


@pytest.mark.parametrize("stranger_share", [0, 1])
def test_an_epoch_holds_every_triplet_once_and_the_weight_of_every_other_pair(stranger_share):
    scenes = simulate(200)
    examples = Examples(
        scenes, ModelInputs.given(scenes), tiny(stranger_share=stranger_share, batch_objects=256)
    )
    codes = []
    for images in examples.epoch(RANDOM):
        batch, targets = examples.batch(images, RANDOM)
        counts, (size, n) = targets.counts.numpy(), batch.labels.shape
        assert counts[:, 0].sum() + counts[:, 1:].any(axis=1).sum() == pytest.approx(
            size * n * (n - 1), rel=1e-4
        )
        pairs, predicates = np.nonzero(counts[:, 1:])
        subjects, others = (batch.labels.flatten()[end].numpy()[pairs] for end in batch.ends)
        found = scenes.vocabulary.triplet_codes(subjects, predicates, others)
        codes += found.repeat(counts[pairs, 1 + predicates].astype(int)).tolist()
    distinct = scenes.pairs.ends[:, 0] != scenes.pairs.ends[:, 1]
    assert sorted(codes) == sorted(scenes.triplet_codes[distinct].tolist())


def test_images_with_a_left_or_right_predicate_are_not_mirrored():
    scenes = ruled_scenes(200)
    assert flippable(scenes).all()
    centres = scenes.objects.xyxy[:, ::2].sum(axis=1)[scenes.pairs.ends]
    left_of = (centres[:, 0] < centres[:, 1]) & (scenes.triplet_images < 50)
    sided = replace(scenes, predicates=np.where(left_of, 3, scenes.predicates))
    assert set(np.flatnonzero(~flippable(sided))) == set(scenes.triplet_images[left_of])


def test_resampling_repeats_only_the_images_of_rare_predicates():
    scenes = ruled_scenes(100)
    scenes.predicates[0] = 3
    np.testing.assert_allclose(repeat_factors(scenes), [7**0.5, *[1] * 99])


def test_a_true_object_goes_to_the_detection_that_names_it_or_else_to_any_on_it():
    truth = objects((0, 0, 20, 20, 0), (50, 50, 90, 90, 1))
    found = objects((0, 0, 21, 21, 2), (1, 1, 20, 20, 0), (50, 50, 88, 88, 3), (30, 0, 40, 10, 1))
    assert true_labels(truth, found).tolist() == [-1, 0, 1, -1]


def test_a_triplet_has_at_most_four_valid_examples_drawn_anew():
    scenes = ruled_scenes(1)
    rows = [(*box, label) for box, label in zip(scenes.objects.xyxy[:2], scenes.objects.labels)]
    draws = [valid_examples(scenes, objects(*rows * 3), RANDOM)[0] for _ in range(5)]
    assert all(np.diff(matches.offsets).tolist() == [4, 0] for matches in draws)
    assert len({tuple(matches.pairs) for matches in draws}) > 1
