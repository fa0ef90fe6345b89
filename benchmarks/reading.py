"""Reading a dataset, against json.load of the same files: python -m benchmarks.reading [DATASET...]"""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.support import DATA, SLICE, best_time, empty_workspace
from sgg_core.catalog import datasets
from sgg_core.formats.table import dataset_sources
from sgg_core.workspace import cache

DEFAULTS = [SLICE, DATA / "vrd", DATA / "formats" / "gqa"]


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
        files = [file for file in dataset_sources(path) if file.suffix == ".json"]
        bare, read = best_time(partial(load_all, files)), partial(datasets.open_dataset, path)
        first, again = best_time(read, forget_all), best_time(read, forget)
        print(f"{path.name:<16}{bare * 1e3:>9.0f} ms{first / bare:>15.2f}×{again / bare:>17.3f}×")


if __name__ == "__main__":
    with empty_workspace():
        main([Path(argument) for argument in sys.argv[1:]] or DEFAULTS)
