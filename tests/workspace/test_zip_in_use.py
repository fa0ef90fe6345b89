"""An unpacked .zip stays in a full cache for as long as its photos may be opened."""

import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions
from sgg_core.workspace import cache
from tests.formats import writers
from tests.formats.test_triplet_lists import listed
from tests.support import cli, cli_json

TEST = writers.some_graphs(4, first_id=500)


@pytest.fixture(autouse=True)
def full_cache(home, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")


def zipped_with_photos(folder):
    for graph in TEST:
        Image.new("RGB", (32, 25)).save(folder / f"{graph.id}.jpg")
    return shutil.make_archive(folder, "zip", folder)


@pytest.fixture
def data(tmp_path):
    return zipped_with_photos(writers.coco(tmp_path / "data", test=TEST) / "test")


@pytest.fixture
def said(tmp_path):
    (tmp_path / "said").mkdir()
    (tmp_path / "said" / "list.json").write_text(json.dumps(listed(TEST, score=0.5)))
    return zipped_with_photos(tmp_path / "said")


def photos_of(dataset):
    return sum(split["photos"] for split in cli_json("data", "info", dataset)["splits"].values())


def test_converting_and_storing_copy_every_photo(data, tmp_path):
    cli("data", "convert", data, "--to", "coco", "--out", tmp_path / "out", "--with-photos")
    cli("data", "add", data, "--name", "mine")
    cache.clear()
    assert photos_of(tmp_path / "out") == photos_of("mine") == len(TEST)


def test_predictions_keep_their_photos_for_drawing_and_importing(said):
    found = open_predictions(said, splits=None)
    cache.trim()
    assert all(map(found.photo, range(len(TEST))))
    assert cli("data", "import", said, "--name", "mine").exit_code == 0
    cache.clear()
    assert all(map(open_predictions("mine", splits=None).photo, range(len(TEST))))


def test_another_process_drops_it_only_when_it_is_no_longer_read(data):
    def elsewhere(statement):
        script = f"from sgg_core import open_dataset; from sgg_core.workspace import cache; {statement}"
        subprocess.run([sys.executable, "-c", script], check=True)

    dataset = open_dataset(data)
    elsewhere("cache.trim(); cache.clear()")
    assert all(dataset.has_photo(split, scenes).all() for split, scenes in dataset.splits.items())
    cache.clear()
    elsewhere(f"open_dataset({data!r})")
    assert list(cache.root().glob("files-*"))
    cache.trim()
    assert not list(cache.root().iterdir())


def test_a_rewritten_zip_frees_the_old_copy(data, tmp_path):
    open_dataset(data)
    open_dataset(zipped_with_photos(writers.coco(tmp_path / "data", test=TEST[:2]) / "test"))
    cache.trim()
    assert len(list(cache.root().glob("files-*"))) == 1
