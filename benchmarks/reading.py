"""Reading a dataset, against json.load of the same files: python -m benchmarks.reading [DATASET...]"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sgg_core import datasets
from sgg_core.formats.table import dataset_reader
from sgg_core.workspace import cache

DATA = Path(__file__).parents[2] / "shared" / "data"
DEFAULTS = [DATA / "vg150-slice", DATA / "vrd", DATA / "formats" / "gqa"]
REPEATS = 5


def best_time(work: Callable[[], object], prepare: Callable[[], None] = lambda: None) -> float:
    times = []
    for _ in range(REPEATS):
        prepare()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def load_all(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            json.load(file)


def forget() -> None:
    """As a new process would have."""
    datasets._parsed.cache_clear()


def forget_all() -> None:
    forget()
    cache.clear()


def main(paths: list[Path]) -> None:
    print(f"{'dataset':<16}{'json.load':>12}{'first (≤ 2×)':>16}{'again (≤ 0.1×)':>18}")
    for path in paths:
        files = [file for file in dataset_reader(path)[1] if file.suffix == ".json"]
        bare, read = best_time(partial(load_all, files)), partial(datasets.open_dataset, path)
        first, again = best_time(read, forget_all), best_time(read, forget)
        print(f"{path.name:<16}{bare * 1e3:>9.0f} ms{first / bare:>15.2f}×{again / bare:>17.3f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SGG_LENS_HOME"] = home
        main([Path(argument) for argument in sys.argv[1:]] or DEFAULTS)
