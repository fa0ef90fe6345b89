"""What the benchmarks share. Each gives ratios of times that it takes side by side in one run."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sgg_core.dataset import Dataset
from sgg_core.simulation import simulate
from sgg_core.workspace import records
from sgg_core.workspace.shelves import DATASETS

DATA = Path(__file__).parents[2] / "shared" / "data"
SLICE = DATA / "vg150-slice"
STANDARD_TEST_IMAGES = 26_446


def best_time(
    work: Callable[[], object], prepare: Callable[[], object] = lambda: None, repeats: int = 5
) -> float:
    times = []
    for _ in range(repeats):
        prepare()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@contextmanager
def empty_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["SGG_LENS_HOME"] = home
        yield Path(home)


def store_standard_size() -> str:
    """Simulated scenes, as many test images and pairs (4.1 million) as standard VG150 has. Returns the name."""
    splits = {
        "train": simulate(16_000, 0),
        "val": simulate(2000, 1),
        "test": simulate(STANDARD_TEST_IMAGES, 2, 13),
    }
    with DATASETS.adding("standard-size") as folder:
        records.save(Dataset("standard-size", splits, simulated=True), folder)
    return "standard-size"
