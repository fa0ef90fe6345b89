"""Seeded scenes drawn from aggregate VG150 statistics, so that everything works with no download."""

from sgg_core.data.dataset import Dataset
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.simulation.sampling import simulate, withhold_labels
from sgg_core.simulation.statistics import FILE, vg150_statistics
from sgg_core.workspace import cache, open_files

__all__ = ["simulate", "simulated_dataset", "vg150_vocabulary", "withhold_labels"]

SHARES = {"train": 0.7, "val": 0.1, "test": 0.2}
FEWEST_IMAGES, MOST_IMAGES = 10, 2_000_000


def vg150_vocabulary() -> Vocabulary:
    return vg150_statistics().vocabulary


def simulated_dataset(images: int = 24_000, seed: int = 0) -> Dataset:
    if not FEWEST_IMAGES <= images <= MOST_IMAGES:
        raise InputError(
            f"A simulated dataset has {FEWEST_IMAGES} to {MOST_IMAGES:,} images, not {images:,}."
        )
    key = "simulated", images, seed, cache.stamp(FILE)
    return open_files.shared(
        "dataset", key, lambda: cache.cached(Dataset, key, lambda _: _drawn(images, seed))
    )


def _drawn(images: int, seed: int) -> Dataset:
    splits = {
        split: simulate(round(share * images), seed * len(SHARES) + number)
        for number, (split, share) in enumerate(SHARES.items())
    }
    return Dataset("simulated", splits, simulated=True)
