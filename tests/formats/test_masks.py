"""PSG by its masks: its evaluators' numbers, and masks on their way through files and the workspace."""

import json
import re
import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from sgg_core import InputError, export, limits, open_dataset, open_run, save_predictions, scores_from_arrays
from sgg_core.formats.predictions.merging import distinct_objects
from sgg_core.workspace import cache
from tests.formats import panoptic, writers
from tests.support import DATA, ROOT, cli, cli_json, needs_data

TRAIN, TEST = panoptic.some_graphs(6), panoptic.some_graphs(12, 500)


@pytest.fixture
def data(tmp_path):
    return panoptic.psg(tmp_path / "psg", TRAIN, TEST)


def recall(data, predictions, **options):
    return open_run(data, predictions=predictions, **options).evaluate().headline["R"]


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder)


@needs_data
@pytest.mark.parametrize(
    ("folder", "file", "options", "entry", "prefix"),
    [
        ("psg-openpsg", "submission", "--protocol openpsg", "uncut", ""),
        ("psg-sgbench", "predictions.zip", "--protocol openpsg", "openpsg_rules", ""),
        ("psg-sgbench", "predictions.zip", "--protocol sgbench", "masks", ""),
        ("psg-sgbench", "predictions.zip", "--protocol sgbench --match boxes", "boxes", ""),
        ("psg-sgbench", "predictions-boxes.json", "--protocol sgbench --match boxes", "boxes", ""),
        ("psg-sgbench", "predictions.zip", "--protocol sgbench", "single_mask", "fair-"),
        ("psg-sgbench", "predictions.zip", "--protocol openpsg", "single_mask", "fair-"),
        ("psg-sgbench", "predictions.zip", "", "single_mask", "fair-"),
    ],
)
def test_each_evaluators_numbers(folder, file, options, entry, prefix):
    folder = DATA / "protocols" / folder
    expected = json.loads((folder / "expected.json").read_bytes())[entry]["metrics"]
    expected = {prefix + name: value for name, value in expected.items() if "R@" in name}
    found = cli_json("evaluate", "--data", folder, "--predictions", folder / file, *options.split())[
        "metrics"
    ]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("write", [panoptic.submission, panoptic.sgbench_folder])
def test_true_masks_score_100_and_a_rewritten_mask_is_read_again(tmp_path, data, write):
    folder = write(tmp_path / "said", TEST)
    assert recall(data, folder) == recall(data, zipped(folder)) == pytest.approx(100)
    changed = write(tmp_path / "changed", TEST, lambda g: np.roll(panoptic.masks_of(g), 15, 1))
    shutil.copytree(changed, folder, ignore=shutil.ignore_patterns("*.json"), dirs_exist_ok=True)
    assert recall(data, folder, mode="sgdet") < 10


@pytest.mark.parametrize(
    "saved", [{"dtype": bool}, {"compression": None}, {"rowsperstrip": 7}, {"tile": (16, 16)}]
)
def test_a_tiff_may_be_saved_in_other_ways(tmp_path, data, saved):
    graphs = [g for g in TEST if len(g.labels) == 5]
    folder = panoptic.sgbench_folder(tmp_path / "said", graphs, **saved)
    assert recall(data, folder, subset=True) == pytest.approx(100)


def test_sgbench_as_its_readme_describes_it_needs_no_boxes(tmp_path, data):
    path = panoptic.sgbench_folder(tmp_path / "said", TEST) / "triplets.json"
    content = json.loads(path.read_bytes())
    for image in content["images"]:
        image["categories"] = [each["category"] for each in image.pop("annotation")]
    assert recall(data, writers.dump(path, content)) == pytest.approx(100)


@pytest.mark.parametrize("mode", [None, "predcls", "sgcls", "sgdet"])
def test_masks_that_cover_nothing_score_0_even_with_the_true_boxes(tmp_path, data, mode):
    folder = panoptic.sgbench_folder(tmp_path / "said", TEST, lambda g: 0 * panoptic.masks_of(g))
    assert recall(data, folder, mode=mode) == 0
    assert recall(data, folder, mode=mode, match="boxes") == pytest.approx(100)
    said = [image | {"masks": 0 * panoptic.masks_of(g)} for image, g in zip(writers.outputs(TEST), TEST)]
    assert recall(data, scores_from_arrays(said), mode=mode or "predcls") == 0


def test_objects_that_differ_only_in_their_masks_are_not_merged():
    masks = np.eye(3)[[0, 1, 0], None]
    said = {
        "boxes": [[0, 0, 3, 1]] * 3,
        "labels": [0] * 3,
        "masks": masks,
        "pairs": [[0, 1]],
        "scores": [[0, 1]],
    }
    objects, rows = distinct_objects(scores_from_arrays([said]).objects)
    assert rows.tolist() == [0, 1, 0] and [each.tolist() for each in objects.masks.each()] == [[0, 1], [1, 2]]


def test_masks_on_one_side_alone_are_refused(tmp_path, data):
    boxes, masks = panoptic.sgbench_json(tmp_path, TEST), panoptic.sgbench_folder(tmp_path / "said", TEST)
    with pytest.raises(InputError, match=r"boxes.json has no masks.*--match boxes"):
        recall(data, boxes)
    with pytest.raises(InputError, match=r"its ground truth has none.*--match boxes"):
        recall(writers.coco(tmp_path / "coco", test=TEST), panoptic.plain_file(tmp_path, TEST))
    bare = shutil.copy(data / "psg.json", tmp_path / "coco" / "psg.json")
    with pytest.raises(
        InputError, match=r"image val2017/500.jpg: panoptic/500.png is missing.*--match boxes"
    ):
        recall(bare, masks)
    for dataset, predictions, match in (data, boxes, "boxes"), (bare, boxes, None), (bare, masks, "boxes"):
        result = open_run(dataset, predictions=predictions, match=match).evaluate().result()
        assert result.metrics["R@20"] == pytest.approx(100) and "matched by their boxes" in str(result)


def test_no_png_is_read_until_masks_are_matched(tmp_path, data):
    (data / "coco" / "panoptic" / "503.png").write_bytes(b"cut off")
    said = panoptic.sgbench_folder(tmp_path / "said", TEST)
    assert len(open_dataset(data).split("test")) == 12
    assert recall(data, said, match="names") == pytest.approx(100)
    with pytest.raises(InputError, match=r"image val2017/503.jpg, .*503.png, which is cut off"):
        recall(data, said)


def test_a_fault_in_the_masks_names_its_image(tmp_path, data, monkeypatch):
    def refusal(folder):
        return cli("evaluate", "--data", data, "--predictions", folder).stderr

    def turned(g):
        return panoptic.masks_of(g).transpose(0, 2, 1) if g.id == "504" else panoptic.masks_of(g)

    for write in panoptic.submission, panoptic.sgbench_folder:
        message = refusal(write(tmp_path / write.__name__, TEST, turned))
        assert "masks of 30 × 40 for the image val2017/504.jpg, which is 40 × 30" in message
    (tmp_path / "submission" / "panseg" / "3.png").unlink()
    assert "image 4 (3.png), has no masks" in refusal(tmp_path / "submission")
    fewer = panoptic.sgbench_folder(tmp_path / "fewer", TEST, lambda g: panoptic.masks_of(g)[1:])
    assert "image 7500, has 3 objects, but seg500.tiff holds 2 masks" in refusal(fewer)

    with zipfile.ZipFile(cut := tmp_path / "cut.zip", "w") as archive:
        for path in sorted(panoptic.sgbench_folder(said := tmp_path / "said", TEST).iterdir()):
            archive.write(path, path.name)
    cut.write_bytes(cut.read_bytes()[: archive.getinfo("seg507.tiff").header_offset + 200])
    assert "cut.zip is cut off, damaged or encrypted at seg507.tiff" in refusal(cut)

    blank = panoptic.submission(tmp_path / "blank", TEST, lambda g: 0 * panoptic.masks_of(g))
    assert "relation.json has no segment whose id is a colour" in refusal(blank)
    Image.new("RGB", panoptic.SIZE).save(true := data / "coco" / "panoptic" / "502.png")
    assert "image val2017/502.jpg, has no segment whose id is a colour" in refusal(said)
    panoptic.png(true, panoptic.masks_of(TEST[2])[:, ::2, ::2])
    assert "psg has masks of 20 × 15 for the image val2017/502.jpg" in refusal(said)
    for name in "MASKS", "MASK_PIXELS", "MASK_FILE", "MASK_STORAGE":
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, replace(getattr(limits, name), most=0))
            assert getattr(limits, name).unit in refusal(panoptic.sgbench_folder(tmp_path / name, TEST))


def test_a_tiff_is_not_inflated_past_its_stated_size(tmp_path, data):
    folder, strips = panoptic.sgbench_folder(tmp_path / "said", TEST), [zlib.compress(bytes(10**7))] * 5
    tifffile.imwrite(folder / "seg502.tiff", iter(strips), shape=(5, 30, 40), dtype="u1", compression="zlib")
    with pytest.raises(InputError, match=r"image 7502, .* more or fewer pixels than it states"):
        recall(data, folder)


@pytest.mark.parametrize("edges", [[5, 3], [0, 1201], [-1, 4], [2, 2], [1, 2, 3]])
def test_edges_that_are_no_mask_are_refused(tmp_path, data, edges):
    counts = [len(edges), 0, 0]
    extra = {"mask_edges": edges, "edges_per_object": counts, "mask_sizes": [panoptic.SIZE]}
    with pytest.raises(InputError, match="image 500, has mask_edges that do not fit masks of 40 × 30"):
        recall(data, writers.plain(tmp_path / "run.npz", TEST[:1], writers.outputs(TEST[:1]), **extra))


def test_the_manuals_examples(tmp_path, data, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said, page = panoptic.outputs(TEST), (ROOT / "docs" / "masks.md").read_text("utf-8")
    saving, by_hand = re.findall(r"```python\n(.*?)```", page, re.S)
    exec(saving, {"my_model": said.__getitem__, "test_images": range(12), "image_ids": [g.id for g in TEST]})
    masks = [mask for image in said for mask in image["masks"]]
    exec(by_hand, names := {"np": np, "masks": masks})
    saved = np.load("mine.npz")
    assert all(np.array_equal(saved[name], names[name]) for name in ("mask_edges", "edges_per_object"))
    np.savez("no-boxes.npz", **{name: saved[name] for name in saved if name != "boxes"})
    assert (
        recall(data, "mine.npz") == recall(data, "no-boxes.npz") == recall(data, scores_from_arrays(said)) > 0
    )


def test_what_is_stored_needs_none_of_the_users_files(tmp_path, data, home):
    said, boxes = panoptic.plain_file(tmp_path / "psg", TEST), panoptic.sgbench_json(tmp_path / "psg", TEST)
    expected, archive = recall(data, said), zipped(data)
    assert "--match boxes" in cli("data", "import", boxes, "--name", "boxes", "--data", data).stderr
    for line in [
        ("add", data, "--name", "folder"),
        ("add", archive, "--name", "zipped"),
        ("import", said, "--name", "on-folder", "--data", data),
        ("import", said, "--name", "on-stored", "--data", "folder"),
        ("import", boxes, "--name", "boxes", "--data", data, "--match", "boxes"),
    ]:
        assert cli("data", *line).exit_code == 0
    said = shutil.move(said, tmp_path)
    shutil.rmtree(data)
    Path(archive).unlink()
    cache.clear()
    assert recall("folder", said) == recall("zipped", said) == expected
    cli("data", "remove", "dataset", "folder")
    assert recall(None, "on-folder") == recall(None, "on-stored") == expected
    assert cli_json("evaluate", "--predictions", "boxes")["match"] == "boxes"


def test_dropped_objects_take_their_segments_with_them(tmp_path, data, home):
    cli("data", "add", data, "--name", "fewer", "--drop", "cup")
    scenes = open_dataset("fewer").split("test")
    kept = [g for g in TEST if g.id in scenes.image_ids]
    masks = [mask for g in kept for mask, label in zip(panoptic.masks_of(g), g.labels) if label]
    said = [
        {"labels": true["labels"], "masks": np.array(masks)[rows], "pairs": true["triplets"][:, :2]}
        | {"scores": np.eye(4)[1 + true["triplets"][:, 2]]}
        for true, rows in zip(scenes.targets(), np.split(np.arange(len(masks)), scenes.objects.offsets[1:-1]))
    ]
    assert recall("fewer", scores_from_arrays(said), mode="sgdet") == pytest.approx(100)


def test_some_of_a_splits_scenes_get_their_own_masks(tmp_path, data, home):
    some = open_dataset(data).split("test").take(np.array([7, 2, 3]))
    said = [
        {"labels": g.labels, "masks": panoptic.masks_of(g), "pairs": np.array(g.triplets)[:, :2]}
        | {"scores": np.eye(4)[1 + np.array(g.triplets)[:, 2]]}
        for g in (TEST[7], TEST[2], TEST[3])
    ]
    save_predictions(tmp_path / "some.npz", scores := scores_from_arrays(said, some), some)
    assert recall(data, (scores, some)) == recall(data, tmp_path / "some.npz") == pytest.approx(100)
    cli("data", "import", tmp_path / "some.npz", "--name", "some", "--data", data)
    shutil.rmtree(data)
    assert recall(None, "some") == pytest.approx(100)


def test_rewritten_scores_do_not_copy_the_masks(tmp_path, data, home):
    assert recall(data, panoptic.sgbench_folder(tmp_path / "said", TEST[::-1])) == pytest.approx(100)
    kept = [np.load(path) for path in cache.root().glob("scores-*/*edges.npy")]
    assert len(kept) == 2 and not any(map(len, kept))


@pytest.mark.parametrize("method", ["none", "frontier"])
def test_exports_keep_the_masks_or_are_not_matched_by_them(tmp_path, data, method):
    from sgbench.file import evaluate

    run = open_run(data, predictions=panoptic.plain_file(tmp_path, TEST), protocol="sgbench")
    ours = (evaluation := run.evaluate(method)).result().metrics
    (plain,), (archive, truth) = (
        export(evaluation, tmp_path / "out.npz"),
        export(evaluation, tmp_path / "out.zip"),
    )
    assert export(evaluation, archive) == [archive, truth]
    shutil.unpack_archive(truth, unpacked := tmp_path / "truth")
    for theirs in (
        evaluate(unpacked / "psg.json", archive, unpacked),
        evaluate(data / "psg.json", archive, data / "coco"),
    ):
        assert all(0 < 100 * theirs[name] == pytest.approx(ours[name]) for name in ("R@20", "mR@50"))
    for dataset, predictions in (None, plain), (data, plain), (data, archive), (truth, archive):
        result = open_run(dataset, predictions=predictions, protocol="sgbench").evaluate().result()
        assert result.metrics["mR@20"] == pytest.approx(ours["mR@20"])
        assert (result.provenance.method, result.provenance.protocol.match) == (method, "masks")
    assert open_run(predictions=plain).evaluate().result().metrics["fair-R@20"] == ours["fair-R@20"]

    with pytest.raises(InputError, match=r"must end in \.zip, or else give --match boxes"):
        export(evaluation, tmp_path / "out.json")
    with pytest.raises(InputError, match="has no masks"):
        recall(data, export(evaluation, tmp_path / "out.jsonl")[0])


@needs_data
@pytest.mark.parametrize("file", ["predictions.zip", "predictions-boxes.json"])
def test_a_list_keeps_its_numbers_through_an_export(tmp_path, file):
    folder, rules = DATA / "protocols" / "psg-sgbench", {"protocol": "sgbench"}
    rules["match"] = "masks" if file.endswith(".zip") else "boxes"
    evaluation = open_run(folder, predictions=folder / file, **rules).evaluate()
    for name in "out.npz", file:
        again = open_run(folder, predictions=export(evaluation, tmp_path / name)[0], **rules)
        assert again.evaluate(k=20).headline == pytest.approx(evaluation.but(k=20).headline)


def test_a_list_whose_classes_are_off_by_one_is_refused(tmp_path, data):
    path = panoptic.sgbench_folder(tmp_path / "mine", TEST)
    (file,) = (tmp_path / "mine").glob("*.json")
    content = json.loads(file.read_bytes())
    for instance in (each for image in content["images"] for each in image["annotation"]):
        instance["category"] += 1
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match="the labels' numbering"):
        recall(data, path)


def test_an_export_lists_the_most_confident_masks_first(tmp_path, data):
    from sgbench.file import evaluate

    scores = scores_from_arrays(panoptic.outputs(TEST))
    confidence = np.random.default_rng(0).uniform(0.1, 1, len(scores.objects)).astype(np.float32)
    scores = replace(scores, objects=replace(scores.objects, confidence=confidence))
    blank = np.arange(len(confidence)) >= scores.objects.offsets[1]  # the first image has no object
    evaluation = open_run(data, predictions=scores.keep(blank), mode="sgdet", protocol="sgbench").evaluate(
        k=5
    )
    archive, _ = export(evaluation, tmp_path / "out.zip")
    again = open_run(data, predictions=archive, protocol="sgbench").evaluate(k=5)
    assert again.headline == pytest.approx(evaluation.headline) and not again.provenance.images_left_out
    assert again.trial.fair_outcome().headline(5) == pytest.approx(
        evaluation.trial.fair_outcome().headline(5)
    )
    theirs = evaluate(data / "psg.json", archive, data / "coco")
    assert 100 * theirs["mR@50"] == pytest.approx(evaluation.metrics["mR@50"])
