"""`data convert` writes all or nothing, changes no result, and writes what the benchmarks look for."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from sgg_core import open_dataset
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.formats.writers import datasets
from tests.formats import writers
from tests.formats.writers import outputs, some_graphs
from tests.support import cli, cli_json

TRAIN, TEST = some_graphs(20), some_graphs(5, first_id=500)
each_kind = pytest.mark.parametrize("kind", ["coco", "h5"])


def convert(data, kind, out, *options):
    result = cli("data", "convert", data, "--to", kind, "--out", out, *options)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture
def data(tmp_path):
    return writers.coco(tmp_path / "data", train=TRAIN, test=TEST)


@each_kind
@pytest.mark.parametrize("exists", [False, True], ids=["new", "empty"])
def test_an_interrupted_conversion_leaves_nothing(data, tmp_path, monkeypatch, kind, exists):
    def interrupt_at_the_end(dataset, split, folder):
        if split == "test":
            raise KeyboardInterrupt

    out = tmp_path / "above" / "out"
    (out if exists else out.parent).mkdir(parents=True)
    monkeypatch.setattr(datasets, "copy_photos", interrupt_at_the_end)
    assert cli("data", "convert", data, "--to", kind, "--out", out, "--with-photos").exit_code == 1
    assert list(out.parent.rglob("*")) == [out] * exists


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("exists", [False, True], ids=["new", "empty"])
def test_a_killed_conversion_is_no_dataset_and_can_be_run_again(data, tmp_path, exists):
    out = tmp_path / "above" / "out"
    (out if exists else out.parent).mkdir(parents=True)
    script = """
import os
from sgg_app.cli import main
from sgg_core.formats.writers import datasets
datasets.copy_photos = lambda *_: os.kill(os.getpid(), 9)
main()
"""
    arguments = ["data", "convert", data, "--to", "coco", "--out", out, "--with-photos"]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -signal.SIGKILL
    assert cli("data", "info", out).exit_code == 1
    convert(data, "coco", out)
    assert list(open_dataset(out).splits) == ["train", "val", "test"] and not list(out.parent.rglob(".*"))


def test_the_working_directory_is_filled_in_place(data, tmp_path, monkeypatch):
    (tmp_path / "out" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "out")
    assert convert(data, "h5", ".").stdout.split() == ["VG-SGG.h5", "VG-SGG-dicts.json", "image_data.json"]
    assert len(open_dataset(".").split("test")) == 5 and (tmp_path / "out" / ".git").is_dir()


@each_kind
def test_a_dataset_without_splits_is_still_scored_whole_and_in_its_order(tmp_path, kind):
    graphs = some_graphs(40)[::-1]
    (tmp_path / "data").mkdir()
    data = writers.dump(tmp_path / "data" / "scenes.json", writers.coco_content(graphs))
    for graph in graphs:
        data.with_name(f"{graph.id}.jpg").write_text(graph.id)
    convert(data, kind, tmp_path / "out", "--with-photos")
    before, after = open_dataset(data), open_dataset(tmp_path / "out")
    for split, scenes in before.splits.items():
        assert np.array_equal(after.split(split).image_ids, scenes.image_ids)
        assert after.has_photo(split, scenes).all()
    assert undivided(after).split("test").image_ids.tolist() == [graph.id for graph in graphs]
    said = writers.plain_file(tmp_path, graphs, outputs(graphs))
    old, new = (
        cli_json("evaluate", "--data", each, "--predictions", said) for each in (data, tmp_path / "out")
    )
    assert new["images"] == 40 and new["metrics"] == old["metrics"]


def test_a_test_split_of_ones_own_beside_drawn_ones_is_kept(tmp_path):
    convert(writers.dump(tmp_path / "scenes.json", writers.coco_content(TRAIN)), "coco", tmp_path / "out")
    writers.coco(tmp_path / "out", test=TEST)
    assert undivided(open_dataset(tmp_path / "out")).split("test").image_ids.tolist() == [g.id for g in TEST]


@pytest.mark.parametrize("reused", [False, True], ids=["distinct names", "names reused by the splits"])
def test_each_id_in_hdf5_leads_to_its_own_photo(tmp_path, reused):
    names = {
        "train": ["1592.jpg", "a.png", "a.jpg", "B.JPG", "007.jpg", "sub/c.jpg", "d_jpg.rf.0af3.jpg"],
        "test": ["1592.jpg" if reused else "4617.jpg", "12.jpg"],
    }
    for split, listed in names.items():
        content = writers.coco_content(some_graphs(len(listed), seed=len(split)))
        for image, name in zip(content["images"], listed):
            image["file_name"] = name
            (photo := tmp_path / "data" / split / name).parent.mkdir(parents=True, exist_ok=True)
            photo.write_text(f"{split}/{name}")
        writers.dump(tmp_path / "data" / split / "_annotations.coco.json", content)
    convert(tmp_path / "data", "h5", out := tmp_path / "out", "--with-photos")
    images = json.loads((out / "image_data.json").read_text())
    expected = [f"{split}/{name}" for split, listed in names.items() for name in listed]
    assert [(out / "images" / f"{image['image_id']}.jpg").read_text() for image in images] == expected
    assert [(out / "images" / image["file_name"]).read_text() for image in images] == expected
    assert not {str(image["image_id"]) for image in images} & {"1592", "1722", "4616", "4617"}


def test_the_printed_edits_fit_the_dataset(data, tmp_path):
    advice = convert(data, "h5", tmp_path / "out").stderr
    assert "num_val_im=2, both in VGDataset.__init__ and in get_VG_statistics" in advice
    assert f"ROI_BOX_HEAD.NUM_CLASSES {len(writers.OBJECTS) + 1}," in advice
    assert f"ROI_RELATION_HEAD.NUM_CLASSES {len(writers.PREDICATES) + 1} " in advice
    assert f"roidb_file: {tmp_path / 'out' / 'VG-SGG.h5'}" in advice


@each_kind
def test_photos_that_are_lacking_are_counted(data, tmp_path, kind):
    (data / "test" / "500.jpg").touch()
    without = convert(data, kind, tmp_path / "a").stderr
    with_photos = convert(data, kind, tmp_path / "b", "--with-photos").stderr
    assert "The photos were not copied" in without and "The photos were not copied" not in with_photos
    assert "No photo was found for 24 of the 25 images" in with_photos
    assert ("It leaves out, without a word, every image" in without) == (kind == "coco")
