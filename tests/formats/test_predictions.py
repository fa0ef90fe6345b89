import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions, prediction_alphas
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scores import MODE_NAMES
from sgg_core.debias.label_frequency import dlfe_frequencies
from sgg_core.errors import InputError
from sgg_core.formats.predictions.arrays import scores_from_arrays
from sgg_core.formats.predictions.checking import Stated
from sgg_core.formats.writers.plain_writer import save_predictions
from sgg_core.runs import remarks
from tests.formats import writers
from tests.formats.writers import OBJECTS, PREDICATES, contents, graph_lists, outputs, some_graphs
from tests.support import cli_json

TRAIN, TEST = some_graphs(20), some_graphs(6, first_id=500)
every_format = pytest.mark.parametrize("write", writers.PREDICTION_WRITERS)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


@pytest.fixture
def dataset(data):
    return open_dataset(data)


def assert_holds(predictions, graphs, said, mode="predcls"):
    scores = predictions.scores
    flat = {key: np.concatenate([image[key] for image in said]) for key in said[0]}
    assert contents(predictions.scenes) == {g.id: g.content() for g in graphs}
    assert scores.mode == mode
    assert scores.foreground.dtype == np.float32 and scores.foreground.flags.c_contiguous
    assert np.array_equal(np.column_stack([scores.background, scores.foreground]), flat["scores"])
    first = np.repeat(scores.objects.offsets[:-1], np.diff(scores.pairs.offsets))
    assert np.array_equal(scores.pairs.ends - first[:, None], flat["pairs"])
    assert np.array_equal(scores.objects.labels, flat["labels"])
    assert np.allclose(scores.objects.xyxy, flat["boxes"], atol=1e-3)


@every_format
@settings(max_examples=12)
@given(graphs=graph_lists(500))
def test_round_trip(tmp_path_factory, write, graphs):
    graphs, folder = [g for g in graphs if g.triplets], tmp_path_factory.mktemp("run")
    assume(any(len(g.boxes) > 1 for g in graphs))
    dataset, said = open_dataset(writers.coco(folder / "data", test=graphs)), outputs(graphs)
    assert_holds(open_predictions(write(folder, graphs, said), dataset), graphs, said)


@pytest.mark.parametrize(
    ("package", "precision", "legacy"),
    [("pysgg", "float16", True), ("sgg_benchmark", "bfloat16", False), ("pysgg", "float64", False)],
)
def test_forks_and_precisions(tmp_path, dataset, package, precision, legacy):
    writers.eval_results(tmp_path, TEST, outputs(TEST), precision, package=package, legacy=legacy)
    assert_holds(open_predictions(tmp_path, dataset), TEST, outputs(TEST))


@pytest.mark.parametrize("legacy", [False, True])
def test_views_of_one_storage_and_numpy_fields(tmp_path, dataset, legacy):
    import torch

    said = outputs(TEST)
    batch = torch.tensor(np.concatenate([image["scores"] for image in said]).T.copy()).T.split(6)

    def build(box_list):
        return [
            box_list(
                np.array([[x1, y1, x2 - x1 + 1, y2 - y1 + 1] for x1, y1, x2, y2 in g.boxes]),
                tuple(map(np.int64, g.size)),
                "xywh",
                **writers.benchmark_fields(image)
                | {"pred_rel_scores": view, "pred_labels": image["labels"] + 1},
            )
            for g, image, view in zip(TEST, said, batch)
        ]

    assert_holds(
        open_predictions(writers.torch_save(tmp_path / "p.pth", build, legacy=legacy), dataset), TEST, said
    )


@every_format
@pytest.mark.parametrize(
    ("mode", "change"),
    [
        ("sgcls", lambda image: {"object_scores": image["object_scores"] / 2}),
        ("sgcls", lambda image: {"labels": (image["labels"] + [1, 0, 0]) % 4}),
        ("sgdet", lambda image: {"boxes": image["boxes"] + 4}),
    ],
)
def test_the_mode_is_told_from_the_objects(tmp_path, dataset, write, mode, change):
    said = [image | change(image) for image in outputs(TEST)]
    path = write(tmp_path, TEST, said)
    assert_holds(open_predictions(path, dataset), TEST, said, mode)
    stated = open_predictions(path, dataset, Stated("predcls"))
    assert_holds(stated, TEST, outputs(TEST))
    assert (
        f"Scored as PredCls, as stated, but its objects look like {MODE_NAMES[mode]}."
        in remarks.sentences(stated.provenance)
    )


@every_format
def test_one_odd_image_does_not_turn_given_boxes_into_detections(tmp_path, dataset, write):
    said = outputs(TEST)
    said[2]["boxes"] += 3
    path = write(tmp_path, TEST, said)
    with pytest.raises(InputError, match=r"mostly the true boxes.* 502\.jpg"):
        open_predictions(path, dataset)
    assert_holds(open_predictions(path, dataset, Stated("predcls")), TEST, outputs(TEST))


@every_format
@pytest.mark.parametrize(("mode", "confidence"), [("predcls", 1), ("sgcls", 0.5)])
def test_given_boxes_may_be_dropped_or_in_another_order(tmp_path, dataset, write, mode, confidence):
    def with_objects(graph, order):
        return replace(graph, boxes=[graph.boxes[i] for i in order], labels=[graph.labels[i] for i in order])

    seen = [TEST[0], with_objects(TEST[1], [1, 2]), with_objects(TEST[2], [2, 0, 1]), *TEST[3:]]
    said = [image | {"object_scores": confidence * image["object_scores"]} for image in outputs(seen)]
    scores = open_predictions(write(tmp_path, TEST, said), dataset).scores
    assert scores.mode == mode
    assert np.array_equal(scores.objects.labels, dataset.split("test").objects.labels)
    ends = np.concatenate([image["boxes"][image["pairs"]] for image in said])
    assert np.array_equal(scores.objects.xyxy[scores.pairs.ends], ends)


def test_labels_numbered_otherwise_do_not_pass_for_a_poor_classifier(tmp_path, dataset):
    said = [image | {"labels": (image["labels"] + 1) % 4} for image in outputs(TEST)]
    path = writers.plain_file(tmp_path, TEST, said)
    with pytest.raises(InputError, match="labels' numbering"):
        open_predictions(path, dataset)
    with pytest.raises(InputError, match="labels' numbering"):
        scores_from_arrays(said, dataset.split("test"))
    assert_holds(open_predictions(path, dataset, Stated("sgcls")), TEST, said, "sgcls")


def test_a_file_takes_no_names_from_a_strange_dataset_of_the_same_shape(tmp_path):
    def graphs(count, predicate):
        return [replace(g, triplets=[[0, 1, predicate], [1, 2, predicate]]) for g in some_graphs(count)]

    path = writers.eval_results(tmp_path, graphs(9, 0), outputs(graphs(9, 0)), named=False)
    with pytest.raises(InputError, match=r"only 0\.0% of the file's true triplets"):
        open_predictions(path, open_dataset(writers.coco(tmp_path / "strange", train=graphs(500, 1))))
    own = open_dataset(writers.coco(tmp_path / "own", train=graphs(500, 0)))
    assert open_predictions(path, own).scenes.vocabulary == own.vocabulary


def test_given_boxes_may_be_a_pixel_off_but_not_other_boxes(tmp_path, dataset):
    near = [image | {"boxes": image["boxes"] + 0.9} for image in outputs(TEST)]
    assert_holds(open_predictions(writers.eval_results(tmp_path, TEST, near), dataset), TEST, outputs(TEST))
    far = [image | {"boxes": image["boxes"] + 400} for image in outputs(TEST)]
    with pytest.raises(InputError, match="is not PredCls"):
        open_predictions(writers.eval_results(tmp_path, TEST, far), dataset, Stated("predcls"))


@every_format
def test_an_image_without_predictions_keeps_the_others_in_place(tmp_path, dataset, write):
    said = outputs(TEST)
    said[0] = {key: array[:0] for key, array in said[0].items()}
    scores = open_predictions(write(tmp_path, TEST, said), dataset).scores
    assert scores.mode == "predcls"
    assert scores.pairs.offsets[:3].tolist() == [0, 0, 6]
    assert scores.pairs.ends[:6].tolist() == (said[1]["pairs"] + 3).tolist()


@every_format
@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("scores", np.nan, "NaN"),
        ("scores", -2.0, "softmax"),
        ("object_scores", np.nan, "NaN"),
        ("boxes", np.nan, "(?i)nan"),
        ("pairs", 3, "object 3"),
        ("labels", 40, "object class"),
        ("labels", -1, "count from"),
    ],
)
def test_faults_are_refused_with_file_and_cause(tmp_path, dataset, write, key, value, cause):
    said = outputs(TEST)
    said[2][key][1] = value
    path = write(tmp_path, TEST, said)
    with pytest.raises(InputError, match=cause) as refusal:
        open_predictions(path, dataset)
    assert str(path) in str(refusal.value)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_file_runs_code(tmp_path, dataset):
    payload = Payload(tmp_path / "ran")
    (tmp_path / "bare.pth").write_bytes(pickle.dumps(payload))
    for name, legacy in (("zip.pth", False), ("legacy.pth", True)):
        writers.torch_save(tmp_path / name, lambda _: {"predictions": [payload]}, legacy=legacy)
    for path in tmp_path.glob("*.pth"):
        with pytest.raises(InputError, match=r"names \w+\.open"):
            open_predictions(path)
    with pytest.raises(InputError, match="pickled"):
        open_predictions(writers.plain(tmp_path / "a.npz", TEST, outputs(TEST), boxes=[payload]), dataset)
    assert not payload.path.exists()


def test_reading_imports_no_torch(tmp_path):
    path = writers.eval_results(tmp_path, TEST, outputs(TEST))
    script = (
        "import sys; from sgg_core.catalog.imports import open_predictions; open_predictions(sys.argv[1]);"
        "print({'torch', 'h5py', 'PIL', 'requests'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


def test_images_without_a_true_relation_change_no_figure(tmp_path):
    def metrics(graphs, said):
        path = writers.eval_results(tmp_path, graphs, said)
        return cli_json("evaluate", "--predictions", path, "--method", "frontier", "-k", 2)["metrics"]

    idle = [writers.Graph("1", TEST[0].boxes, TEST[0].labels, []), writers.Graph("2", [], [], [])]
    assert metrics(idle + TRAIN, outputs(idle) + outputs(TRAIN)) == metrics(TRAIN, outputs(TRAIN))


def test_validation_images_do_not_pass_for_test_images(tmp_path, dataset):
    path = writers.eval_results(tmp_path, TRAIN + TEST, outputs(TRAIN + TEST), named=False)
    assert open_predictions(path, dataset).provenance.notes == (
        "Images of the file that are in the dataset's val split: 2.",
    )


def test_unnamed_images_are_known_by_their_truth(tmp_path):
    def ids(folder, graphs):
        path = writers.eval_results(tmp_path / folder, graphs, outputs(graphs), named=False)
        return open_predictions(path).scenes.image_ids.tolist()

    assert ids("a", TEST) == ids("b", TEST[::-1])[::-1]
    assert not set(ids("a", TEST)) & set(ids("c", TRAIN))


def test_names_that_contradict_the_dataset_are_refused(tmp_path):
    file = writers.coco(tmp_path, test=TEST) / "test" / "_annotations.coco.json"
    writers.edit(file, lambda content: content["categories"][0].update(name="mug"))
    with pytest.raises(InputError, match="'cup', not 'mug'"):
        open_predictions(writers.eval_results(tmp_path, TEST, outputs(TEST)), open_dataset(file))


def test_images_and_names_in_the_files_own_order(tmp_path, dataset):
    graphs, distractors = TEST[:1:-1], some_graphs(1, first_id=900)
    said = outputs(distractors + graphs)
    theirs = [
        image | {"labels": 3 - image["labels"], "scores": image["scores"][:, [0, 3, 1, 2]]} for image in said
    ]
    names = {"object_names": OBJECTS[::-1], "predicate_names": [PREDICATES[p] for p in (2, 0, 1)]}
    extra = names | {"dlfe_batch_means": [[0.75, 0.25, 0.5]]}
    path = writers.plain(tmp_path / "a.npz", distractors + graphs, theirs, np.savez_compressed, **extra)
    predictions = open_predictions(path, dataset)
    assert_holds(predictions.named_only(), graphs[::-1], said[:0:-1])
    assert predictions.label_record.means.tolist() == [0.25, 0.5, 0.75]
    assert predictions.left_out.tolist() == [True, True] + [False] * 4
    assert predictions.provenance.notes[0].endswith(": 1.")


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"image_ids": list("abcdef")}, "only 0 of its 6 images"),
        ({"image_ids": ["500"] * 6}, "twice"),
        ({"scores": np.ones((36, 3))}, "2 predicates beside background, not 3"),
        ({"scores": np.ones((35, 4))}, "35 rows"),
        ({"object_names": OBJECTS, "predicate_names": ["a", "b", "c"]}, "predicates are unknown"),
        (
            {"objects_per_image": [10**9] * 6},
            "image 500, has 1,000,000,000 predicted boxes in one image; the limit is 40,000",
        ),
        ({"format_version": 2}, "Upgrade"),
        ({"mode": "best"}, "mode must be"),
    ],
)
def test_plain_files_that_do_not_fit(tmp_path, dataset, extra, cause):
    with pytest.raises(InputError, match=cause):
        open_predictions(writers.plain(tmp_path / "a.npz", TEST, outputs(TEST), **extra), dataset)


def test_files_without_truth_need_a_dataset_that_they_follow(tmp_path, dataset):
    with pytest.raises(InputError, match="--data"):
        open_predictions(writers.predictions_pth(tmp_path, TEST, outputs(TEST)))
    with pytest.raises(InputError, match="has 5 images and names none"):
        open_predictions(writers.predictions_pth(tmp_path, TEST[:5], outputs(TEST[:5])), dataset)
    turned = [writers.Graph("1", TEST[0].boxes, TEST[0].labels, [], (800, 1024)), *TEST[1:]]
    with pytest.raises(InputError, match="another order"):
        open_predictions(writers.predictions_pth(tmp_path, turned, outputs(turned)), dataset)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda said: said[::-1], "images' order"),
        (lambda said: [image | {"boxes": image["boxes"] / 1024} for image in said], "in pixels"),
        (lambda said: [i | {"boxes": np.array(list(map(writers.xywh, i["boxes"])))} for i in said], "x2, y2"),
    ],
)
def test_misplaced_boxes_do_not_pass_for_a_poor_detector(tmp_path, dataset, change, cause):
    path = writers.predictions_pth(tmp_path, TEST, change(outputs(TEST)))
    with pytest.raises(InputError, match=cause):
        open_predictions(path, dataset)
    if cause == "images' order":
        assert "finds only" in open_predictions(path, dataset, Stated("sgdet")).provenance.notes[-1]
    else:
        with pytest.raises(InputError, match=cause):
            open_predictions(path, dataset, Stated("sgdet"))


def test_names_that_two_splits_share_need_the_split(tmp_path):
    train = some_graphs(6, first_id=500, seed=1)
    dataset = open_dataset(writers.coco(tmp_path, train=train, test=TEST))
    with pytest.raises(InputError, match="ambiguous"):
        open_predictions(writers.plain(tmp_path / "a.npz", train, outputs(train)), dataset)
    for extra in ({"split": "train"}, {"image_ids": [f"train/{g.id}.jpg" for g in train]}):
        path = writers.plain(tmp_path / "a.npz", train, outputs(train), **extra)
        assert_holds(open_predictions(path, dataset), train, outputs(train))


def test_a_family_drives_alpha_and_dlfe(tmp_path, data, dataset):
    means = np.array([[0.5, np.nan, 0.125], [0.25, 0.5, np.nan]])
    record = LabelRecord.from_batches(means)
    for alpha in (5, 0):
        scores = scores_from_arrays(outputs(TEST, alpha), dataset.split("test"))
        save_predictions(
            tmp_path / f"{alpha}.npz", scores, [g.id for g in TEST], alpha=alpha, label_record=record
        )
    assert prediction_alphas(tmp_path) == [0, 5]
    assert_holds(open_predictions(tmp_path, dataset), TEST, outputs(TEST, 0))
    chosen = open_predictions(tmp_path, dataset, alpha=5)
    assert_holds(chosen, TEST, outputs(TEST, 5))
    assert np.array_equal(dlfe_frequencies(chosen.label_record, 0.3), dlfe_frequencies(record, 0.3))
    result = cli_json("evaluate", "--predictions", tmp_path, "--data", data, "--alpha", 5, "--method", "dlfe")
    assert (result["alpha"], result["cross_fitted"]) == (5, False)
    with pytest.raises(InputError, match="it has α 0, 5"):
        open_predictions(tmp_path, dataset, alpha=3)
    writers.plain(tmp_path / "stray.npz", TEST, outputs(TEST))
    with pytest.raises(InputError, match="an alpha of its own"):
        prediction_alphas(tmp_path)


def test_scores_from_tensors_and_lists(tmp_path, dataset):
    import torch

    said, truth = outputs(TEST), dataset.split("test")
    given = [json.loads(json.dumps(image, default=np.ndarray.tolist)) for image in said]
    given[0]["scores"] = torch.tensor(said[0]["scores"], requires_grad=True).bfloat16()
    del given[1]["object_scores"]
    save_predictions(tmp_path / "alone.npz", scores_from_arrays(given, truth), truth)
    assert_holds(open_predictions(tmp_path / "alone.npz"), TEST, said)
    with pytest.raises(InputError, match="5 images"):
        scores_from_arrays(said[:5], truth)
    with pytest.raises(InputError, match="lacks 'pairs'"):
        scores_from_arrays([{"boxes": [], "labels": []}])
