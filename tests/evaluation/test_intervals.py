import numpy as np
import pytest

from sgg_core import open_run
from sgg_core.evaluation.intervals import intervals, middle, paired_intervals
from sgg_core.evaluation.recall import HitRanks, HitWeights, harmonic_mean
from sgg_core.runs.resampling import resamples_of
from sgg_core.simulation import simulate
from sgg_core.support import ragged
from tests.generated import detected

SAMPLES, IMAGES = 200, 2000


@pytest.fixture(scope="module")
def world():
    """Many simulated images, and the ranks of two models whose hits go together within an image."""
    scenes, random = simulate(120_000, seed=9), np.random.default_rng(0)
    skill = random.uniform(0.1, 0.8, 50)[scenes.predicates]
    luck = (random.random(len(scenes))[scenes.triplet_images] + random.random(len(skill))) / 2
    return scenes, [np.where(luck < skill + gain, 0, 1000) for gain in (0, 0.05)]


def test_intervals_cover_the_population_value_about_95_times_in_100(world):
    scenes, ranks = world
    everyone = [HitRanks(HitWeights.of(scenes), each) for each in ranks]
    true_recalls = [(outcome.headline(100)["R"], outcome.per_predicate(100)) for outcome in everyone]

    def truth(present):
        """A predicate that a sample lacks counts 0 by definition."""
        for recall, per_predicate in true_recalls:
            mean_recall = (per_predicate * present).mean()
            yield {"R": recall, "mR": mean_recall, "F": harmonic_mean(recall, mean_recall)}

    random, covered = np.random.default_rng(1), {}
    for _ in range(SAMPLES):
        images = random.choice(len(scenes), IMAGES, replace=False)
        hit_weights, (rows, _) = (
            HitWeights.of(scenes.take(images)),
            ragged.gather(scenes.pairs.offsets, images),
        )
        before, after = (HitRanks(hit_weights, each[rows]) for each in ranks)
        first, second = truth(hit_weights.support > 0)
        for name, (low, high) in intervals(before, 100).items():
            covered.setdefault(name, []).append(low <= first[name] <= high)
        for name, (low, high) in paired_intervals(after, before, 100).items():
            covered.setdefault(f"change in {name}", []).append(low <= second[name] - first[name] <= high)
    coverage = {name: np.mean(hits) for name, hits in covered.items()}
    print(coverage)
    assert min(coverage.values()) >= 0.87, coverage
    assert coverage["R"] <= 0.99


def test_pairing_removes_the_noise_that_two_outcomes_share(world):
    scenes, ranks = world
    sample = scenes.take(np.arange(500))
    before, after = (HitRanks(HitWeights.of(sample), each[: len(sample.predicates)]) for each in ranks)
    assert paired_intervals(before, before, 100)["mR"] == (0, 0)
    assert np.ptp(paired_intervals(after, before, 100)["R"]) < 0.7 * np.ptp(intervals(after, 100)["R"])


def test_intervals_of_average_precision_hold_its_true_value():
    scenes, scores = detected(20_000, 8)

    def evaluated(images):
        return open_run(
            scenes.take(images), predictions=scores.take(images), protocol="open-images"
        ).evaluate()

    truth, random, covered = evaluated(np.arange(len(scenes))).own_metrics, np.random.default_rng(0), {}
    for _ in range(SAMPLES):
        sample = evaluated(random.integers(len(scenes), size=300))
        for name in "wmAP_rel", "wmAP_phr", "score_wtd":
            low, high = middle(resamples_of(sample, name))
            covered.setdefault(name, []).append(low <= truth[name] <= high)
    shares = {name: float(np.mean(values)) for name, values in covered.items()}
    print(shares)
    assert min(shares.values()) >= 0.88
