"""Datasets in VG150's layout that choose their own scale and file names."""

import h5py
import pytest

from sgg_core import InputError, open_dataset
from tests.formats import writers

TRAIN, TEST = writers.some_graphs(4), writers.some_graphs(2, first_id=500)
EXPECTED = {graph.id: graph.content() for graph in TRAIN + TEST}
USUAL = ("VG-SGG-with-attri.h5", "VG-SGG-dicts-with-attri.json", "image_data.json")


def contents(path):
    return writers.contents(*open_dataset(path).splits.values())


def renamed(folder, *names):
    writers.vg_hdf5(folder, TRAIN, TEST)
    for old, new in zip(USUAL, names):
        (folder / old).rename(folder / new)
    return folder


@pytest.mark.parametrize("sides", [[2048], [256, 3072], [512, 1024, 4096]])
def test_boxes_are_read_at_the_scale_in_their_tables_name(tmp_path, sides):
    with h5py.File(renamed(tmp_path) / USUAL[0], "a") as file:
        boxes = file.pop("boxes_1024")[()]
        for side in sides:
            file[f"boxes_{side}"] = boxes * side // 1024
    assert contents(tmp_path) == EXPECTED


@pytest.mark.parametrize(
    "names",
    [
        ("kitchen-SGG.h5", "kitchen-SGG-dicts.json", "image_data.json"),
        ("kitchen-SGG.h5", "kitchen-SGG-dicts.json", "kitchen_image_data.json"),
        ("graphs.hdf5", "names.json", "photos.json"),
    ],
)
def test_files_may_have_names_of_their_own(tmp_path, names):
    writers.dump(renamed(tmp_path, *names) / "settings.json", {"scale": 1024})
    assert contents(tmp_path) == contents(tmp_path / names[0]) == EXPECTED


def test_no_choice_is_made_between_two_files(tmp_path):
    renamed(tmp_path, "graphs.h5", "names.json")
    writers.dump(tmp_path / "VG-SGG-dicts.json", {"label_to_idx": {"a": 1}, "predicate_to_idx": {"b": 1}})
    with pytest.raises(InputError, match=r"VG-SGG-dicts\.json and names\.json could serve"):
        open_dataset(tmp_path)
    (tmp_path / "names.json").rename(tmp_path / "graphs.json")  # as the message advises
    assert contents(tmp_path) == EXPECTED
    (tmp_path / "photos.h5").touch()
    with pytest.raises(InputError, match="several HDF5 files"):
        open_dataset(tmp_path)


def test_an_empty_id_is_refused(tmp_path):
    writers.edit(renamed(tmp_path) / "image_data.json", lambda images: images[2].update(image_id=""))
    with pytest.raises(InputError, match=r"image_data\.json .* length >= 1 at `\$\[2\]\.image_id`"):
        open_dataset(tmp_path)


def test_a_missing_companion_is_named(tmp_path):
    (renamed(tmp_path) / "image_data.json").unlink()
    with pytest.raises(InputError, match=r"image_data\.json is missing"):
        open_dataset(tmp_path)
