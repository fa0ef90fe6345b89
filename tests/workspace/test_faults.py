"""Kills, full disks and writers at once leave the workspace usable and earlier work whole."""

import errno
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from sgg_core.catalog.datasets import add_dataset, dataset_names, open_dataset
from sgg_core.catalog.imports import add_run, open_predictions, run_names
from sgg_core.errors import InputError
from sgg_core.models.store import model_alphas
from sgg_core.workspace import cache, folders, records
from tests.formats import writers
from tests.support import cli, cli_json

TRAIN, TEST = writers.some_graphs(200), writers.some_graphs(200, first_id=500)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

KILLED_BEFORE_SYNC = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)"
# Past this limit a write fails as on a full disk.
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, 2_000))"


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray


@pytest.fixture
def files(home, tmp_path):
    data = writers.coco(tmp_path / "data", train=TRAIN, test=TEST)
    return SimpleNamespace(data=data, run=writers.plain(tmp_path / "run.npz", TEST, writers.outputs(TEST)))


def start(*arguments, after="pass"):
    script = f"from sgg_app.cli import main\n{after}\nmain()"
    line = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def leftovers(home):
    return list(home.rglob(".*"))


@posix
@pytest.mark.parametrize("fault", [KILLED_BEFORE_SYNC, FULL_DISK], ids=["kill", "full-disk"])
@pytest.mark.parametrize("work", ["add", "import", "train"])
def test_an_interrupted_writer_leaves_earlier_work_whole(home, files, fault, work):
    add_dataset(files.data, "earlier")
    add_run(files.run, "earlier", "earlier")
    earlier = {path: path.read_bytes() for path in home.glob("*/earlier/**/*") if path.is_file()}
    arguments = {
        "add": ("data", "add", files.data),
        "import": ("data", "import", files.run, "--data", "earlier"),
        "train": ("train", "--data", "earlier", "--epochs", 1),
    }[work]
    process = start(*arguments, "--name", "new", after=fault)
    message = process.communicate()[1]
    if fault == FULL_DISK:
        assert process.returncode == 1 and "Traceback" not in message and str(home) in message
    else:
        assert process.returncode == -9
    assert (dataset_names(), run_names(), model_alphas("new")) == (["simulated", "earlier"], ["earlier"], [])
    assert earlier and all(path.read_bytes() == content for path, content in earlier.items())
    assert cli(*arguments, "--name", "new").exit_code == 0
    assert not leftovers(home)


def test_too_little_room_is_found_before_writing(home, files, monkeypatch):
    dataset = open_dataset(files.data)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(OSError, match="GB are needed") as caught:
        open_predictions(files.run, dataset)
    assert caught.value.errno == errno.ENOSPC and not leftovers(home)


def test_of_writers_at_once_exactly_one_gets_the_name(home, files):
    def add(_):
        with suppress(InputError):
            return add_dataset(files.data, "same")

    commands = [start("data", "add", files.data, "--name", "same") for _ in range(2)]
    with ThreadPoolExecutor(2) as tabs:
        winners = sum(dataset is not None for dataset in tabs.map(add, range(2)))
    messages = [command.communicate()[1] for command in commands]
    assert winners + messages.count("") == 1
    assert all("already a dataset" in message for message in messages if message)
    assert (
        open_dataset("same").split("test").fingerprint == open_dataset(files.data).split("test").fingerprint
    )


def test_readers_at_once_share_one_result(home, files):
    source = ("evaluate", "--predictions", files.run, "--data", files.data)
    commands = [start(*source, "--json") for _ in range(2)]
    expected = cli_json(*source)
    assert [json.loads(command.communicate()[0]) for command in commands] == [expected] * 2
    assert len(list(home.glob("cache/predictions-*"))) == 1


def test_threads_build_a_record_once(home):
    builds = []

    def build(_):
        builds.append(time.sleep(0.05))
        return Numbers(np.arange(3))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache.cached(Numbers, ("key",), build, version=1), range(4)))
    assert len(builds) == 1 and [result.values.tolist() for result in results] == [[0, 1, 2]] * 4


def test_sweeping_spares_living_writers(home):
    (dead := home / "runs" / ".dead.sgg-lens.partial").mkdir(parents=True)
    with folders.scratch() as living:
        folders.sweep()
        assert living.is_dir() and not dead.exists()


@pytest.mark.parametrize("pattern", ["*.npy", "record.json"])
def test_a_damaged_cache_is_made_again(home, pattern):
    cache.cached(Numbers, ("key",), lambda _: Numbers(np.arange(300)), version=1)
    path = next(home.glob(f"cache/*/{pattern}"))
    path.write_bytes(path.read_bytes()[:-9])
    assert cache.cached(Numbers, ("key",), lambda _: Numbers(np.arange(2)), version=1).values.tolist() == [
        0,
        1,
    ]


def test_a_rewritten_file_replaces_its_cache(home, files):
    dataset = open_dataset(files.data)
    for seed in range(3):
        said = writers.outputs(TEST, seed)
        scores = open_predictions(writers.plain(files.run, TEST, said), dataset).scores
        assert np.array_equal(scores.background[:6], said[0]["scores"][:, 0])
    assert len(list(home.glob("cache/predictions-*"))) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "damaged"), (f'{{"format_version": {records.FORMAT_VERSION + 1}, "record": 0}}', "Upgrade")],
)
def test_what_cannot_be_opened_is_explained_listed_and_removable(home, files, content, cause):
    add_dataset(files.data, "mine")
    (home / "datasets" / "mine" / "record.json").write_text(content)
    assert cause in cli("data", "info", "mine").stderr
    assert cause in cli_json("data", "list")["datasets"][0]["problem"]
    assert cli("data", "remove", "dataset", "mine").exit_code == 0
    assert dataset_names() == ["simulated"]
