"""What each kind of cache entry holds for fixed inputs may change only together with its version.

After raising a number in `cache.VERSIONS`, record the new outputs: python -m tests.workspace.test_cache_versions
"""

import json
import os
import tempfile
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sgg_core import open_dataset, open_run
from sgg_core.catalog.imports import open_predictions
from sgg_core.vision.observe import observe
from sgg_core.workspace import cache
from tests.formats import panoptic, writers
from tests.vision.support import RIDER, painted, use_colour_finder

RECORDED = Path(__file__).with_name("cache_outputs.json")
NOT_COMPARED = {"Projection", "files"}  # UMAP's layout differs between machines; the others are a .zip's own
TOLERANCE = 1e-3  # of a field's length as a vector


def read_every_format(folder):
    train, test = writers.some_graphs(4), writers.some_graphs(4, first_id=500)
    for write in writers.DATASET_WRITERS:
        (files := folder / write.__name__).mkdir()
        open_dataset(write(files, train=train, test=test))
    for write in writers.PREDICTION_WRITERS:
        graphs = test if write is writers.predictions_pth else test[::-1]  # so that the scores are rewritten
        path = write(folder / write.__name__, graphs, writers.outputs(graphs))
        open_predictions(path, open_dataset(folder / "coco"))
    graphs = panoptic.some_graphs(4)
    data = open_dataset(panoptic.psg(folder / "panoptic", [], graphs))
    for write in panoptic.submission, panoptic.sgbench_folder, panoptic.plain_file:
        open_predictions(write(folder / "panoptic" / write.__name__, graphs), data)


def score_photos(folder, monkeypatch):
    """The stand-in's proposals are blurred, so that boxes overlap in part and no two scores tie."""
    finder, random = use_colour_finder(monkeypatch), np.random.RandomState(0)
    (sharp,) = finder.propose([painted()])
    things = np.arange(36) % len(RIDER)  # each is proposed many times
    embeddings = sharp.embeddings[things] + random.randn(36, 256) / 30
    blurred = replace(
        sharp,
        xyxy=(sharp.xyxy[things] + random.rand(36, 4) * [-0.3, -0.3, 0.3, 0.3]).clip(0, 1).astype(np.float32),
        embeddings=(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)).astype(np.float32),
    )
    finder.propose = lambda pictures: [blurred for _ in pictures]
    vocabulary = open_dataset("simulated:51").vocabulary
    monkeypatch.setattr(writers, "OBJECTS", vocabulary.objects)
    monkeypatch.setattr(writers, "PREDICATES", vocabulary.predicates)
    labels = [vocabulary.objects.index(name) for name in RIDER]
    riders = [writers.Graph(name, list(RIDER.values()), labels, [[1, 0, 37]], (400, 300)) for name in "12"]
    writers.coco(folder, test=riders)
    painted().save(folder / "test" / "1.jpg")
    (folder / "test" / "2.jpg").write_bytes(b"cut off")
    for mode in ("sgcls", "sgdet"):
        open_run(str(folder), mode=mode).evaluate().result()
    dataset = open_dataset(folder)
    observe(dataset, "test", dataset.split("test").take(np.array([0])), "predcls", pixels=True)


def outputs(folder, monkeypatch):
    """For each kind, two numbers for each field of its entries: a fixed mix of the values, and their length."""
    monkeypatch.setenv("SGG_LENS_HOME", str(folder / "home"))
    read_every_format(folder)
    score_photos(folder / "riders", monkeypatch)
    open_run("simulated:51", alpha=0).evaluate("train-est").result()
    found = {}
    for kind in sorted(cache.VERSIONS.keys() - NOT_COMPARED):
        sums = defaultdict(lambda: np.zeros(2))  # sums, since the entries' order follows from their paths
        for entry in cache.root().glob(f"{kind.lower()}-*"):
            for field, values in fields(json.loads((entry / "record.json").read_bytes())["record"], entry):
                values = as_floats(values.ravel(), folder)
                sums[field] += values @ np.random.RandomState(0).randn(len(values)), np.linalg.norm(values)
        assert sums, f"Nothing here makes an entry of {kind}."
        found[kind] = {field: f"{mix:.7g} {length:.7g}" for field, (mix, length) in sums.items()}
    return found


def fields(value, entry, *path):
    """Each value within a record, as an array, with a name such as splits.train.objects.xyxy."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields(item, entry, *path, name)
    else:
        is_file = isinstance(value, str) and value.endswith(".npy")
        yield ".".join(path), np.load(entry / value) if is_file else np.array(value, object)


def as_floats(values, folder):
    """Floats as they are. Anything else must stay exactly the same, so it counts by its checksum."""
    if values.dtype.kind == "f" or all(isinstance(value, float) for value in values):
        return np.nan_to_num(values.astype(float), nan=-1)
    text = "|".join(map(str, values.tolist())).replace(str(folder), "").replace(os.sep, "/")
    return np.array([zlib.crc32(text.encode()) / 2**32])


def changed_fields(old, new):
    def is_close(field):
        before, after = (np.array(each[field].split(), float) for each in (old, new))
        return np.allclose(before, after, rtol=0, atol=TOLERANCE * before[1])

    return sorted((old.keys() | new.keys()) - set(filter(is_close, old.keys() & new.keys())))


def version(kind):
    return repr(cache.version_of(kind))


def check_versions(found, recorded):
    for kind in found:
        if recorded.get(kind, {}).get("version") == version(kind):
            changed = changed_fields(recorded[kind]["fields"], found[kind])
            assert not changed, f"{kind} has changed in {changed}. Raise its number in cache.VERSIONS."


def test_no_output_changes_without_its_version(tmp_path, monkeypatch):
    found, recorded = outputs(tmp_path.resolve(), monkeypatch), json.loads(RECORDED.read_bytes())
    check_versions(found, recorded)
    versions = {kind: each["version"] for kind, each in recorded.items()}
    assert versions == {kind: version(kind) for kind in found}, f"Run python -m {__name__}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        found = outputs(Path(folder).resolve(), patch)
    check_versions(found, json.loads(RECORDED.read_bytes()) if RECORDED.exists() else {})
    recorded = {kind: {"version": version(kind), "fields": found[kind]} for kind in found}
    RECORDED.write_text(json.dumps(recorded, indent=1, sort_keys=True) + "\n")
