import numpy as np
import pytest

from benchmarks.bundled_statistics import summarise
from benchmarks.label_frequency import recovery, withhold_labels
from sgg_core.simulation import simulate, vg150_statistics
from sgg_core.support import ragged


def test_the_seed_decides_the_scenes():
    assert simulate(50, 1).fingerprint == simulate(50, 1).fingerprint != simulate(50, 2).fingerprint


@pytest.mark.parametrize(("images", "objects"), [(1, None), (500, None), (50, 12)])
def test_scenes_are_well_formed(images, objects):
    scenes = simulate(images, objects=objects)
    xyxy, owners = scenes.objects.xyxy, ragged.owners(scenes.objects.offsets)
    assert len(scenes) == len(set(scenes.image_ids)) == images
    assert (owners[scenes.pairs.ends] == scenes.triplet_images[:, None]).all()
    assert (np.diff(scenes.pairs.offsets) > 0).all()
    assert ((xyxy[:, :2] >= 0) & (xyxy[:, :2] < xyxy[:, 2:]) & (xyxy[:, 2:] < scenes.sizes[owners])).all()
    assert objects is None or len(scenes.objects) == objects * images


def test_scenes_follow_the_statistics():
    source, drawn = vg150_statistics(), summarise(simulate(8000))
    counts = [np.bincount(each.kinds[:, 1], each.kind_counts, 50) for each in (source, drawn)]
    assert counts[1] / counts[1].sum() == pytest.approx(counts[0] / counts[0].sum(), abs=0.015)
    sizes = [
        np.average(each.scene_sizes[:, :3], axis=0, weights=each.scene_sizes[:, 3])
        for each in (source, drawn)
    ]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.04)


def test_labels_are_withheld_at_each_predicates_rate():
    scenes, rates = simulate(8000), np.linspace(0.1, 0.9, 50)
    common = scenes.predicate_counts > 1000
    kept = withhold_labels(scenes, rates).predicate_counts[common] / scenes.predicate_counts[common]
    assert kept == pytest.approx(rates[common], abs=0.04)


def test_both_estimators_recover_known_label_frequencies(home):
    frame = recovery(images=12_000, epochs=4)
    for estimator in ("DLFE", "Train-Est"):
        assert (frame[estimator] - frame["truth"]).abs().mean() < 0.06
        assert frame[estimator].corr(frame["truth"]) > 0.95
