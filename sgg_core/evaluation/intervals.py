"""Bootstrap intervals over images, for R, mR and F and for paired differences."""

from functools import lru_cache

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.recall import HitRanks, HitWeights, harmonic_mean
from sgg_core.support.compiled import kernel
from sgg_core.support.memo import remembered

RESAMPLES = 1000
LEVEL = 95
TRUSTED_SUPPORT = 10  # a recall that rests on fewer images moves by ten points or more with each of them
OWN_NOISE = 3  # the fewest images whose resampling says how noisy a predicate's recall is
LENDERS = 15

Interval = tuple[float, float]


def intervals(outcome: HitRanks, k: int) -> dict[str, Interval]:
    return {name: middle(values) for name, values in resampled(outcome, k).items()}


def paired_intervals(outcome: HitRanks, baseline: HitRanks, k: int) -> dict[str, Interval]:
    """For `outcome` minus `baseline`, which must be of the same images in the same order."""
    after, before = resampled(outcome, k), resampled(baseline, k)
    return {name: middle(after[name] - before[name]) for name in after}


def middle(values: np.ndarray) -> Interval:
    low, high = np.percentile(values, [(100 - LEVEL) / 2, (100 + LEVEL) / 2])
    return float(low), float(high)


@remembered
def resampled(outcome: HitRanks, k: int) -> dict[str, np.ndarray]:
    """R, mR and F in each resample."""
    images, total, _ = _resampled_totals(outcome.hit_weights)
    worth = outcome.hit_weights.of_image * outcome.hits(k)
    found = _sums(_draws(images[-1] + 1), images, np.zeros_like(outcome.hit_weights.predicates), worth, 1)[0]
    recall = 100 * found / np.maximum(total, 1)
    mean_recall = resampled_per_predicate(outcome, k).mean(axis=0).clip(0, 100)
    return {"R": recall, "mR": mean_recall, "F": harmonic_mean(recall, mean_recall)}


def resampled_per_predicate(outcome: HitRanks, k: int) -> np.ndarray:
    """(K, resamples). It is not remembered, since it outweighs all else that a run keeps of an evaluation."""
    hit_weights, hits, width = outcome.hit_weights, outcome.hits(k), len(outcome.hit_weights.support)
    images, _, held = _resampled_totals(hit_weights)
    found = _sums(
        _draws(images[-1] + 1), images, hit_weights.predicates, hit_weights.of_predicate * hits, width
    )
    whole = outcome.per_predicate(k)[:, None]
    # A rare predicate is missing from many resamples. Counting it as 0 there would pull the interval down.
    deviations = np.where(held > 0, 100 * found / np.maximum(held, 1e-9) - whole, 0)
    return whole + _with_borrowed_noise(deviations, hit_weights.support)


@remembered
def _resampled_totals(hit_weights: HitWeights) -> tuple[np.ndarray, ...]:
    """Each triplet's image, counting only those with one; and `total` and `predicate_totals` in each resample."""
    images, predicates = np.cumsum(np.diff(hit_weights.images, prepend=-1) > 0) - 1, hit_weights.predicates
    draws = _draws(images[-1] + 1)
    total = _sums(draws, images, np.zeros_like(predicates), hit_weights.of_image, 1)[0].round()
    return images, total, _sums(draws, images, predicates, hit_weights.of_predicate, len(hit_weights.support))


def draws_of(scenes: Scenes) -> np.ndarray:
    """(images, resamples): how often each is drawn. One without a true triplet never is."""
    scored, draws = np.diff(scenes.pairs.offsets) > 0, np.zeros((len(scenes), RESAMPLES), np.uint8)
    draws[scored] = _draws(scored.sum())
    return draws


def resampled_counts(hit_weights: HitWeights) -> np.ndarray:
    """(K, resamples): each predicate's true triplets."""
    images, counted = _resampled_totals(hit_weights)[0], hit_weights.counted.astype(float)
    return _sums(_draws(images[-1] + 1), images, hit_weights.predicates, counted, len(hit_weights.support))


def _with_borrowed_noise(deviations: np.ndarray, support: np.ndarray) -> np.ndarray:
    """One or two images show no noise when resampled, so their predicates take it from the next rarest."""
    rare = np.flatnonzero((support > 0) & (support < OWN_NOISE))
    others = np.flatnonzero(support >= OWN_NOISE)
    if len(rare) and len(others):
        random, shape = np.random.default_rng(0), (len(rare), RESAMPLES)
        lenders = random.choice(others[np.argsort(support[others], kind="stable")[:LENDERS]], shape)
        borrowed = deviations[lenders, random.integers(RESAMPLES, size=shape)]
        deviations[rare] = borrowed * np.sqrt(support[lenders] / support[rare, None])
    return deviations


@lru_cache(maxsize=2)
def _draws(images: int) -> np.ndarray:
    """(images, resamples): how often each image is drawn. Seeded, which also pairs any two outcomes."""
    random = np.random.default_rng(0)
    draws = np.empty((RESAMPLES, images), np.uint8)
    for resample in draws:
        resample[:] = np.bincount(random.integers(images, size=images), minlength=images)
    return np.ascontiguousarray(draws.T)


@kernel
def _sums(
    draws: np.ndarray, images: np.ndarray, bins: np.ndarray, values: np.ndarray, width: int
) -> np.ndarray:
    """(width, resamples): the values summed by bin, each as often as its image is drawn."""
    sums = np.zeros((width, draws.shape[1]), np.float32)
    pending = np.zeros(width, np.float32)  # an image's values are pooled by bin first
    for row in range(len(values)):
        pending[bins[row]] += values[row]
        if row + 1 == len(values) or images[row + 1] != images[row]:
            drawn = draws[images[row]]
            for bin_ in range(width):
                value = pending[bin_]
                if value != 0:
                    for resample in range(len(drawn)):
                        sums[bin_, resample] += value * np.float32(drawn[resample])
                    pending[bin_] = 0
    return sums
