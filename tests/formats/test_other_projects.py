"""Files as other projects write them, each with the value that is right for it."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgg_core import open_dataset, open_run, scores_from_arrays
from sgg_core.adjustment import Adjustment
from sgg_core.catalog.imports import open_predictions
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.predictions import merging
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.formats.zero_shot_list import read_zero_shot
from tests.formats import writers
from tests.formats.writers import Graph, outputs, some_graphs
from tests.support import cli, cli_json

CUP, MAN = [10, 10, 50, 60], [100, 20, 200, 300]
ONE = [Graph("1", [CUP, MAN], [0, 1], [[0, 1, 1]])]
TEST = some_graphs(10, first_id=500)


def recalls(data, predictions, **more):
    run = open_run(data, predictions=predictions, **more)
    return run.mode, *(run.evaluate(graph_constraint=side).headline["R"] for side in (True, False))


def image(boxes, labels, pairs, scores, object_scores=None):
    given = {"boxes": boxes, "labels": labels, "pairs": pairs, "scores": scores}
    given["object_scores"] = object_scores or [1.0] * len(labels)
    return {key: np.array(value) for key, value in given.items()}


def perfect(graphs):
    def one(graph):
        output = outputs([graph])[0]
        output["scores"][:] = 1 / 64
        for subject, object_, predicate in graph.triplets:
            output["scores"][output["pairs"].tolist().index([subject, object_]), predicate + 1] = 0.75
        return output

    return list(map(one, graphs))


TWO_GUESSES = [[0.25, 0.625, 0.125, 0], [0.5, 0.125, 0.375, 0]]  # the second is right


@pytest.mark.parametrize("write", writers.PREDICTION_WRITERS)
@pytest.mark.parametrize(
    ("mode", "predicted"),
    [
        ("predcls", image([CUP, MAN] * 2, [0, 1] * 2, [[0, 1], [2, 3]], TWO_GUESSES)),
        ("predcls", image([CUP, MAN], [0, 1], [[0, 1], [0, 1]], TWO_GUESSES)),
        ("sgdet", image(np.add([CUP, MAN] * 2, 4), [0, 1] * 2, [[0, 1], [2, 3]], TWO_GUESSES, [0.5] * 4)),
    ],
    ids=["given boxes", "a pair twice", "detected boxes"],
)
def test_repeated_boxes_and_pairs_offer_one_predicate(tmp_path, write, mode, predicted):
    data, path = writers.coco(tmp_path / "data", test=ONE), write(tmp_path, ONE, [predicted])
    assert recalls(data, path) == (mode, 0, 100)
    assert len(scores_from_arrays([predicted], open_dataset(data).split("test")).pairs) == 1


def test_two_true_objects_may_share_a_label_and_a_box(tmp_path):
    twins = [Graph("1", [CUP, CUP, MAN], [0, 0, 1], [[0, 2, 0], [1, 2, 1]])]
    assert recalls(None, writers.eval_results(tmp_path, twins, perfect(twins))) == ("predcls", 100, 100)


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), at_once=st.sampled_from([3, 30, 10**6]))
def test_merging_keeps_each_triplet_at_its_best_score(seed, at_once):
    random, images = np.random.default_rng(seed), []
    for count in (6, 0, 9, 2):
        boxes, pairs = (
            np.array([CUP, MAN])[random.integers(2, size=count)],
            random.integers(count or 1, size=(2 * count, 2)),
        )
        images.append(
            image(
                boxes,
                random.integers(2, size=count),
                pairs,
                random.random((2 * count, 4)),
                random.random(count).tolist(),
            )
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "SCORES_AT_ONCE", at_once)
        scores = merging.merged(scores_from_arrays(images), ScoreCache())
    ranking = rank_triplets(scores, Adjustment.identity(3), 1000, None)
    for number, given_ in enumerate(images):
        best = {}
        for ends, row in zip(given_["pairs"], given_["scores"]):
            for predicate, score in enumerate(row[1:] * given_["object_scores"][ends].prod()):
                key = (*given_["labels"][ends], *given_["boxes"][ends, 0], predicate)
                best[key] = max(best.get(key, 0), score)
        rows = slice(*ranking.offsets[number : number + 2])
        ends = scores.pairs.ends[ranking.pairs[rows]]
        keys = np.column_stack(
            [scores.objects.labels[ends], scores.objects.xyxy[ends, 0], ranking.predicates[rows]]
        )
        assert list(map(tuple, keys.tolist())) == sorted(best, key=best.get, reverse=True)
        assert np.allclose(ranking.scores[rows], sorted(best.values(), reverse=True))


@pytest.mark.parametrize("write", writers.PREDICTION_WRITERS)
def test_a_file_without_splits_is_scored_whole(tmp_path, write):
    data = writers.dump(tmp_path / "scenes.json", writers.coco_content(TEST))
    assert len(open_dataset(data).splits) > 1
    result = cli_json("evaluate", "--data", data, "--predictions", write(tmp_path, TEST, perfect(TEST)))
    assert (result["images"], result["metrics"]["R@100"]) == (10, 100)
    assert "zR@100" not in result["metrics"] and not any("left out" in note for note in result["notes"])


def test_predictions_of_the_drawn_test_split_keep_its_training_split(tmp_path):
    graphs = some_graphs(40)
    data = writers.dump(tmp_path / "scenes.json", writers.coco_content(graphs))
    drawn = [graph for graph in graphs if graph.id in open_dataset(data).split("test").image_ids]
    assert open_run(data, predictions=writers.plain_file(tmp_path, drawn, outputs(drawn))).training


def test_images_of_another_split_are_left_out_for_that_reason(tmp_path):
    train = some_graphs(3)
    data = open_dataset(writers.coco(tmp_path, train=train, test=TEST))
    path = writers.plain_file(tmp_path, TEST + train[:1], outputs(TEST + train[:1]))
    assert open_predictions(path, data).provenance.notes[0].endswith("in another split than test: 1.")


def test_only_integer_boxes_are_truncated(tmp_path):
    def first_box(stored):
        with h5py.File(writers.vg_hdf5(tmp_path, [], ONE) / "VG-SGG-with-attri.h5", "a") as file:
            del file["boxes_1024"]
            file["boxes_1024"] = [stored, stored]
        return open_dataset(tmp_path).split("test").objects.xyxy[0].tolist()

    assert first_box([50.75, 60.5, 3.0, 5.5]) == [49.25, 57.75, 52.25, 63.25]
    assert first_box([50, 60, 3, 5]) == [48, 57, 51, 62]


def test_hdf5_with_its_own_splits_and_file_names(tmp_path):
    with h5py.File(writers.vg_hdf5(tmp_path, TEST[:9], TEST[9:]) / "VG-SGG-with-attri.h5", "a") as file:
        file["split_rel"] = [0] * 5 + [1] * 2 + [2] * 3
    writers.edit(tmp_path / "image_data.json", lambda images: images[-1].update(file_name="by the sea.png"))
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "by the sea.png").touch()
    splits = cli_json("data", "info", tmp_path)["splits"]
    assert [(split["images"], split["photos"]) for split in splits.values()] == [(5, 0), (2, 0), (3, 1)]


def test_any_forks_box_list_is_data(tmp_path):
    path = writers.eval_results(tmp_path, TEST, perfect(TEST), package="my_fork")
    assert recalls(None, path) == ("predcls", 100, 100)


@pytest.mark.parametrize("write", [writers.predictions_pth, writers.custom_prediction, writers.eval_results])
@pytest.mark.parametrize("lists", [["categories"], ["rel_categories"], ["categories", "rel_categories"]])
def test_id_0_is_sgg_benchmarks_background(tmp_path, write, lists):
    def number_from_one(content):
        for key, used, field in [
            ("categories", "annotations", "category_id"),
            ("rel_categories", "rel_annotations", "predicate_id"),
        ]:
            new = {entry["id"]: id_ for id_, entry in enumerate(content[key], 1)}
            for entry, name in [
                *((each, "id") for each in content[key]),
                *((each, field) for each in content[used]),
            ]:
                entry[name] = new[entry[name]]
            content[key] += [{"id": 0, "name": "things"}] * (key in lists)

    writers.edit(
        writers.coco(tmp_path / "data", test=TEST) / "test" / "_annotations.coco.json", number_from_one
    )
    path = write(tmp_path, TEST, perfect(TEST))
    result = cli_json("evaluate", "--data", tmp_path / "data", "--predictions", path)
    assert (result["mode"], result["metrics"]["R@100"], result["metrics"]["mR@100"]) == ("predcls", 100, 100)
    run, kinds = (
        open_run(tmp_path / "data", predictions=path),
        open_dataset(tmp_path / "data").split("test").triplet_labels,
    )
    listed = writers.dump(tmp_path / "zero.json", (kinds[:, [0, 2, 1]] + 1).tolist())
    assert np.array_equal(read_zero_shot(listed, run.dataset, run.vocabulary), run.scenes().triplet_codes)


def test_labels_that_run_past_the_classes_are_category_ids(tmp_path):
    by_id = [output | {"labels": 2 * output["labels"]} for output in perfect(TEST)]
    path = writers.predictions_pth(tmp_path, TEST, by_id)
    assert recalls(writers.coco(tmp_path / "data", test=TEST), path) == ("predcls", 100, 100)


@pytest.mark.parametrize("write", [writers.predictions_pth, writers.custom_prediction, writers.eval_results])
def test_a_lone_box_of_background_is_no_detection(tmp_path, write):
    nothing = image([[0, 0, 1000, 800]], [-1], [[0, 0]], [[0.25] * 4], [0.0])
    predicted = [output | {"boxes": output["boxes"] + 3} for output in perfect(TEST[:3])]
    path = write(tmp_path, TEST[:4], [nothing, *[predicted[1], predicted[2]], nothing])
    assert recalls(writers.coco(tmp_path / "data", test=TEST[:4]), path) == ("sgdet", 50, 50)


@pytest.mark.parametrize("name", ["unseen.json", "zeroshot_triplet.pytorch"])
def test_a_datasets_zero_shot_list_gives_its_own_zero_shot_recall(tmp_path, name):
    import torch

    train = [replace(ONE[0], id="7", boxes=[MAN, [5, 5, 9, 9]])]
    test = [Graph("1", [CUP, MAN], [0, 1], [[0, 1, 1], [1, 0, 2], [1, 0, 0]])]
    data, out = writers.coco(tmp_path / "data", train=train, test=test), tmp_path / name
    assert cli("data", "zero-shot", data, "--out", out).stdout.endswith(": 2.\n")
    rows = json.loads(out.read_text()) if name.endswith("json") else torch.load(out).tolist()
    assert rows == [[2, 1, 1], [2, 1, 3]]
    source = ("evaluate", "--data", data, "--predictions", writers.plain_file(tmp_path, test, perfect(test)))
    assert (
        cli_json(*source, "--zero-shot", out)["metrics"]["zR@100"]
        == cli_json(*source)["metrics"]["zR@100"]
        == 50
    )


def test_visual_genomes_own_download(tmp_path):
    def end(id_, **name):
        return {"object_id": id_, "x": 10 * id_, "y": 0, "w": 5, "h": 5, **name}

    links = [
        {"predicate": "ON", "subject": end(1, name="Cup"), "object": end(2, names=["table"])},
        {"predicate": "has ", "subject": end(2, names=["table"]), "object": end(3, name="leg")},
    ]
    writers.dump(tmp_path / "relationships.json", [{"image_id": 4, "relationships": links}])
    (scenes,) = open_dataset(tmp_path).splits.values()
    cup, table, leg = (("cup", 10, 0, 15, 5), ("table", 20, 0, 25, 5), ("leg", 30, 0, 35, 5))
    assert len(scenes.objects) == 3
    assert writers.contents(scenes) == {"4": [(cup, "on", table), (table, "has", leg)]}


def test_a_vocabulary_as_large_as_vg1800s(tmp_path):
    def enlarge(content):
        content["categories"] += [{"id": 10 + n, "name": f"class {n}"} for n in range(70_094)]
        content["rel_categories"] += [{"id": 10 + n, "name": f"predicate {n}"} for n in range(1_804)]

    file = writers.edit(
        writers.coco(tmp_path / "data", test=TEST) / "test" / "_annotations.coco.json", enlarge
    )
    wide = [output | {"scores": np.pad(output["scores"], ((0, 0), (0, 1_804)))} for output in perfect(TEST)]
    result = cli_json("evaluate", "--data", file, "--predictions", writers.plain_file(tmp_path, TEST, wide))
    assert result["metrics"]["R@100"] == 100
    assert result["metrics"]["mR@100"] == pytest.approx(100 * 3 / 1_807)


def test_boxes_in_a_frame_of_their_own_need_the_images_sizes(tmp_path):
    (writers.vrd(tmp_path / "data", test=TEST) / "test_image_metadata.json").unlink()
    path = writers.plain(tmp_path / "a.npz", TEST, outputs(TEST), image_sizes=[(1024, 800)] * 10)
    with pytest.raises(InputError, match=r"does not say how large the image 500\.jpg is"):
        open_run(tmp_path / "data", predictions=path)


@pytest.mark.parametrize("kind", ["coco", "h5"])
@pytest.mark.parametrize("write", [writers.vrd, writers.gqa, writers.visual_genome])
def test_a_converted_dataset_reads_back_the_same(tmp_path, write, kind):
    odd = Graph(
        "900", [[0.5, 1.25, 333, 20], [7, 7, 7, 7]], [3, 3], [[0, 1, 2], [0, 1, 2], [1, 1, 0]], (500, 375)
    )
    before = open_dataset(data := write(tmp_path / "data", train=some_graphs(30), test=[*TEST, odd]))
    assert cli("data", "convert", data, "--to", kind, "--out", tmp_path / "out").exit_code == 0
    after = open_dataset(tmp_path / "out")
    assert (list(after.splits), after.vocabulary) == (list(before.splits), before.vocabulary)
    for old, new in zip(before.splits.values(), after.splits.values()):
        assert new.has_triplets_of(old) and np.array_equal(new.pairs.ends, old.pairs.ends)
        assert np.array_equal(new.sizes, old.sizes) and np.array_equal(new.file_names, old.file_names)
        assert np.allclose(new.objects.xyxy, old.objects.xyxy, atol=1e-3)
    assert "not an empty folder" in cli("data", "convert", data, "--to", kind, "--out", data).stderr


@pytest.mark.parametrize("kind", ["coco", "h5"])
def test_converting_keeps_photos_apart_and_simulated_scenes_labelled(tmp_path, kind):
    data = writers.coco(tmp_path / "data", train=some_graphs(2), test=some_graphs(2, seed=1))
    for split in ("train", "test"):
        (data / split / "100.jpg").write_text(split)
    cli("data", "convert", data, "--to", kind, "--out", tmp_path / "out", "--with-photos")
    after = open_dataset(tmp_path / "out")
    assert [
        after.photo(split, scenes.file_names[0]).read_text() for split, scenes in after.splits.items()
    ] == ["train", "test"]
    cli("data", "convert", "simulated:40", "--to", kind, "--out", tmp_path / "simulated")
    assert open_dataset(tmp_path / "simulated").simulated
