from collections import defaultdict

import numpy as np
import pytest

from sgg_core.catalog.datasets import open_dataset
from sgg_core.debias.populations import (
    Populations,
    feature_centres,
    loss_margins,
    relationship_features,
    triplet_features,
)
from tests.generated import generated_trial
from tests.support import SLICE, needs_data


def test_features_of_a_worked_example_do_not_depend_on_where_the_pair_stands():
    subject, object_ = np.array([[0.0, 0, 10, 20]]), np.array([[10.0, 10, 40, 20]])
    expected = [(60 - 40) / 80, (50 - 30) / 80, (60 + 40) / 80, (50 + 30) / 80, 10 / 20, 30 / 10]
    for shift in (0, 137):
        assert relationship_features(subject + shift, object_ + shift)[0] == pytest.approx(expected)


@pytest.mark.parametrize("as_printed", [False, True])
def test_centres_average_within_each_class_pair_first(as_printed):
    scenes, kinds = generated_trial(2, images=40, classes=4).scenes, defaultdict(list)
    for labels, features in zip(scenes.triplet_labels.tolist(), triplet_features(scenes)):
        kinds[tuple(labels)].append(features)
    for predicate, centre in enumerate(feature_centres(scenes, as_printed)):
        means = [np.mean(rows, axis=0) for (_, label, _), rows in kinds.items() if label == predicate]
        assert centre == pytest.approx(np.sum(means, axis=0) / (16 if as_printed else len(means)))


def test_members_are_the_nearest_and_never_a_predicate_without_examples():
    populations = Populations.around(np.array([[0.0], [1], [3], [2]]), np.array([4, 2, 1, 0]))
    assert [np.flatnonzero(row).tolist() for row in populations.members(1)] == [[1], [0], [1], []]
    assert populations.members(10).sum(axis=1).tolist() == [2, 2, 2, 0]
    assert not populations.members(0).any()
    margins = loss_margins(populations.members(1), np.array([0.4, 0.2, 0.1, 0.3]))
    assert margins[2] == pytest.approx([0, np.log(2), 0, 0])


@needs_data
def test_carrying_is_like_wearing_on_real_data():
    scenes = open_dataset(SLICE).split("train")
    names = scenes.vocabulary.predicates
    members = Populations.of(scenes).members(5)[names.index("carrying")]
    assert {"wearing", "has", "using"} <= set(np.array(names)[members])
