"""What the benchmarks share. Each gives ratios of times that it takes side by side in one run."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.simulation import simulate
from sgg_core.workspace import records
from sgg_core.workspace.shelves import DATASETS

DATA = Path(__file__).parents[2] / "shared" / "data"
SLICE = DATA / "vg150-slice"
STANDARD_TEST_IMAGES = 26_446


@cache
def library_digest() -> str:
    """For what a benchmark keeps between its runs: a figure must be true of the code as it is now."""
    sources = sorted((Path(__file__).parents[1] / "sgg_core").rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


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


def measured_command(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds without the kernel's paging, and the most GB of memory beyond mapped files."""
    start, before, peak = time.perf_counter(), os.times().children_user, 0.0
    line = [sys.executable, "-m", "sgg_app", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().split()
            if "RssAnon:" in status:
                peak = max(peak, int(status[status.index("RssAnon:") + 1]) * 1024 / 1e9)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{line} failed.")
    return time.perf_counter() - start, os.times().children_user - before, peak


@contextmanager
def empty_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["SGG_LENS_HOME"] = home
        yield Path(home)


def store_simulated(name: str, **splits: Scenes) -> str:
    with DATASETS.adding(name) as folder:
        records.save(Dataset(name, splits), folder)
    return name


def store_standard_size(times: int = 1) -> str:
    """Simulated scenes, with standard VG150's test images and pairs (4.1 million) so many times over."""
    test = simulate(times * STANDARD_TEST_IMAGES, 2, 13)
    return store_simulated(
        f"standard-size-{times}", train=simulate(16_000, 0), val=simulate(2000, 1), test=test
    )
