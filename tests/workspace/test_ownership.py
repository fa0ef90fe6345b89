"""The workspace may be a project's own folder. What SGG Lens did not make is neither listed nor touched."""

import shutil
from pathlib import Path

import pytest

from sgg_core.catalog import uploads
from sgg_core.catalog.datasets import add_dataset, dataset_names
from sgg_core.catalog.imports import add_run, run_names
from sgg_core.models.store import model_names
from sgg_core.workspace import cache, checkpoints, folders
from sgg_core.workspace.shelves import DATASETS, MODELS, RUNS
from tests.formats import writers
from tests.support import cli, cli_json

TRAIN, TEST = writers.some_graphs(20), writers.some_graphs(5, first_id=500)
SHELVES = (DATASETS, MODELS, RUNS)
THEIRS = [
    *(
        f"{shelf}/exp1/{name}"
        for shelf in ("datasets", "models", "runs")
        for name in ("record.json", "0.npy")
    ),
    "datasets/exp1/.download.lock",
    "datasets/vg150/VG-SGG.h5",
    "models/lora/alpha-2/weights.safetensors",
    "runs/.exp1.lock",
    "runs/.exp1.removed",
    "runs/.exp2.partial/log.txt",
    "runs/notes.txt",
    "checkpoints/best.json",
    "checkpoints/best",
    "scratch/.notes.partial/draft.txt",
    "scratch/photos/1.jpg",
    "cache/photos/1.jpg",
    "cache/default-0123456789abcdef/data.arrow",
    f"cache/features-{'5e' * 16}/record.json",
]
CONTENT = '{"format_version": 1, "loss": 0.5}'


@pytest.fixture
def project(home):
    for name in THEIRS:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(CONTENT)
    yield home
    assert [(home / name).read_text() for name in THEIRS] == [CONTENT] * len(THEIRS)


@pytest.fixture
def data(tmp_path):
    return writers.coco(tmp_path / "data", train=TRAIN, test=TEST)


def store_one_of_each(data):
    add_dataset(data, "mine")
    add_run(writers.plain_file(data.parent, TEST, writers.outputs(TEST)), "mine", "mine")
    assert cli("train", "--data", "mine", "--name", "mine", "--epochs", 1).exit_code == 0


def remove_all(name):
    return [cli("data", "remove", shelf.noun, name).exit_code for shelf in SHELVES]


def test_the_users_folders_are_in_no_list_and_cannot_be_removed(project):
    listed = cli_json("data", "list")
    assert listed["datasets"] == listed["models"] == listed["runs"] == []
    assert (dataset_names(), model_names(), run_names()) == (["simulated"], ["bundled"], [])
    assert not checkpoints.summaries()
    assert remove_all("exp1") == [1, 1, 1]


def test_their_names_are_refused_without_advice_to_remove_them(project, data):
    for command in (
        ("data", "add", data, "--name", "exp1"),
        ("data", "import", writers.plain_file(data.parent, TEST, writers.outputs(TEST)), "--name", "exp1"),
        ("train", "--data", data, "--name", "lora", "--epochs", 1),
    ):
        refusal = cli(*command).stderr
        assert "that SGG Lens stored. Choose another name, or set SGG_LENS_HOME" in refusal


def test_storing_trimming_and_cleaning_beside_them_leaves_only_them(project, data, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")
    store_one_of_each(data)
    assert remove_all("mine") == [0, 0, 0] and cli("data", "clean").exit_code == 0
    assert {path for path in project.rglob("*") if path.is_file()} == {project / name for name in THEIRS}


def test_their_files_are_not_cache_and_will_last(project):
    (project / "cache" / "photos" / "2.jpg").write_bytes(bytes(1_000_000))
    assert cache.megabytes() == 0
    assert not any(uploads.is_temporary(project / name) or DATASETS.holds(project / name) for name in THEIRS)
    with folders.scratch() as folder:
        assert uploads.is_temporary(folder / "1.jpg")


@pytest.mark.parametrize("lost", ["*.json", "*.[jns]*"], ids=["records", "records and arrays"])
def test_our_own_items_stay_removable_however_damaged(home, data, lost):
    store_one_of_each(data)
    for path in list(home.glob(f"*/mine/**/{lost}")):
        path.unlink()
    listed = cli_json("data", "list")
    assert all("problem" in listed[f"{shelf.noun}s"][0] for shelf in SHELVES)
    assert remove_all("mine") == [0, 0, 0] and not list(home.glob("*/mine"))


def test_damaged_items_without_a_mark_stay_removable(home, data):
    store_one_of_each(data)
    for path in list(home.glob("*/mine/made-by-sgg-lens")):  # as format 2 stored them
        path.unlink()
    for path in [*home.glob("*/mine/record.json"), *home.glob("models/mine/*/record.json")]:
        path.write_text("")
    assert remove_all("mine") == [0, 0, 0] and not list(home.glob("*/mine"))


def test_what_format_1_cached_is_still_cleaned(home):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), home.parent)
    shutil.copytree(home / "datasets" / "scenes", home / "cache" / f"dataset-{'a' * 12}-{'b' * 32}")
    cache.clear()
    assert not list(cache.root().iterdir()) and DATASETS.names() == ["scenes"]
