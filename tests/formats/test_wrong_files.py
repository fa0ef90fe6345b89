"""A wrong file is refused with what it was taken for, and with what to do next."""

import numpy as np
import pytest

from tests.formats import writers
from tests.formats.test_triplet_lists import listed, write
from tests.formats.writers import outputs, some_graphs
from tests.support import cli

TEST = some_graphs(3, first_id=500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import torch

    folder = tmp_path_factory.mktemp("files")
    writers.coco(folder / "data", test=TEST)
    writers.vg_hdf5(folder / "data" / "test", [], TEST)
    writers.vg_hdf5(folder / "vg", [], TEST)
    writers.eval_results(folder / "run", TEST, outputs(TEST))
    writers.plain_file(folder, TEST, outputs(TEST))
    writers.custom_prediction(folder / "custom", TEST, outputs(TEST)).rename(folder / "lonely.json")
    write(folder / "scored.csv", listed(TEST, score=0.5))
    torch.save({"model": torch.nn.Linear(2, 2).state_dict(), "iteration": 7}, folder / "model_final.pth")
    torch.save(torch.nn.Linear(2, 2), folder / "whole_model.pt")
    torch.save({"sgdet_recall": {100: [0.5]}}, folder / "result_dict.pytorch")
    torch.save(torch.ones(2, 3), folder / "zeroshot_triplet.pytorch")
    np.savez(folder / "features.npz", features=np.ones(3))
    writers.dump(folder / "scenes.json", [{"img_fn": "a", "rel": []}])
    writers.dump(
        folder / "instances.json",
        {key: writers.coco_content(TEST)[key] for key in ("images", "annotations", "categories")},
    )
    writers.dump(folder / "factors.json", {"weights": [1], "rank_factors": []})
    writers.edit(
        writers.gqa(folder / "gqa", TEST, TEST) / "val_sceneGraphs.json",
        lambda images: images["501"]["objects"]["0"].pop("x"),
    )
    writers.edit(
        writers.coco(folder / "boxes", test=TEST) / "test" / "_annotations.coco.json",
        lambda file: file["annotations"][4].update(bbox=[1]),
    )
    for name in ("photo.jpg", "config.yml", "empty.json"):
        (folder / name).touch()
    (folder / "metrics.csv").write_text("epoch,loss\n1,0.5\n")
    (folder / "nothing").mkdir()
    return folder


@pytest.mark.parametrize(
    ("name", "taken_for", "next_step"),
    [
        ("model_final.pth", "a model's checkpoint", "Run the model's test script"),
        ("whole_model.pt", "may be a model's checkpoint", "Give the file that testing the model wrote"),
        ("result_dict.pytorch", "but the keys sgdet_recall", "give the eval_results.pytorch"),
        ("zeroshot_triplet.pytorch", "a single tensor", "--zero-shot"),
        ("data", "a dataset in the format COCO-SGG", "--data"),
        ("data/test/_annotations.coco.json", "a dataset in the format COCO-SGG", "--data"),
        ("vg", "a dataset in the format VG150", "--data"),
        ("run/visual_info.json", "the list of images", "Give that file"),
        ("factors.json", "an exported adjustment", "--adjustment"),
        ("lonely.json", "custom_data_info.json is missing. It was taken for", "copy it again"),
        (
            "features.npz",
            "lacks 'image_ids'. It was taken for SGG Lens's plain format (.npz) by its ending alone",
            "write or copy it again",
        ),
        ("metrics.csv", "lacks the columns that are read, which are image, subject", "Name its columns so"),
        *(
            (name, "None of the formats", "Give a file or folder")
            for name in ("photo.jpg", "nothing", "empty.json")
        ),
    ],
)
def test_as_predictions(folder, name, taken_for, next_step):
    refusal = cli("evaluate", "--data", folder / "data", "--predictions", folder / name).stderr
    assert taken_for in refusal and next_step in refusal


@pytest.mark.parametrize(
    ("name", "taken_for", "next_step"),
    [
        *((name, "seems to hold predictions", "--predictions") for name in ("run", "lonely.json")),
        ("scored.csv", "a triplet list with scores", "--predictions"),
        ("instances.json", "missing required field `rel_annotations`", "Correct it"),
        ("data/test/VG-SGG-dicts-with-attri.json", "the dictionary of a VG-SGG.h5", "Give that file"),
        ("boxes", "for the image 501", "Correct it"),
        ("gqa", "in the entry 501", "Correct it"),
        *(
            (name, "None of the formats", "VRD (annotations_train.json)")
            for name in ("scenes.json", "config.yml")
        ),
    ],
)
def test_as_a_dataset(folder, name, taken_for, next_step):
    refusal = cli("data", "info", folder / name).stderr
    assert taken_for in refusal and next_step in refusal


@pytest.mark.parametrize("name", ["model_final.pth", "scenes.json", "photo.jpg"])
def test_as_a_zero_shot_list(folder, name):
    refusal = cli("evaluate", "--predictions", folder / "run", "--zero-shot", folder / name).stderr
    assert "It was taken for a zero-shot list" in refusal and "sgg-lens data zero-shot" in refusal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            ("other.json", f'[{{"{key}": [[0, 1, 2]]}}]')
            for key in (
                "relations",
                "relationships",
                "annotations",
                "triplets",
                "predicate_classes",
                "img_file",
            )
        ),
        ("other.json", '{"label_to_idx": {"cup": 1}}'),
        ("other.csv", "Photo,First,Second,Relation\n1,cup,table,on\n"),
    ],
)
@pytest.mark.parametrize("command", [("data", "info"), ("evaluate", "--predictions")])
def test_a_common_key_or_a_foreign_header_names_no_format(tmp_path, name, content, command):
    (tmp_path / name).write_text(content)
    result = cli(*command, tmp_path / name)
    assert result.exit_code == 1 and name in result.stderr
    assert not any(
        claim in result.stderr for claim in ("taken for", "seems to", f"{name} is the", "not begin")
    )


def test_an_ending_alone_names_no_format_of_the_other_kind(folder):
    for refusal, option in [
        (cli("data", "info", folder / "features.npz").stderr, "--predictions"),
        (cli("data", "info", folder / "model_final.pth").stderr, "--predictions"),
        (cli("evaluate", "--predictions", folder / "vg" / "VG-SGG-with-attri.h5").stderr, "--data"),
    ]:
        assert "None of the formats fits" in refusal and option in refusal
