"""A damaged file is refused with a message, or read into values that make sense.

Where the damage shows, by a checksum or by a value that cannot be meant, it never changes the result in silence.
"""

import json
import re
import zipfile
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgg_core import open_run
from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions
from sgg_core.data.dataset import Dataset
from sgg_core.data.protocol import Protocol
from sgg_core.errors import InputError
from sgg_core.support import ragged
from tests.formats import panoptic, test_responses, writers
from tests.formats.test_triplet_lists import listed

TRAIN, TEST = writers.some_graphs(2), writers.some_graphs(2, first_id=500)
NO_NUMBERS = [None, float("nan"), "", "x", "\0", [], [[]], {}]
STRAY_VALUES = [*NO_NUMBERS, -1, 7, 10**30, 1e300, 0.5, True]


@pytest.fixture(
    scope="module", params=writers.DATASET_WRITERS + writers.PREDICTION_WRITERS + panoptic.WRITERS
)
def sample(request, tmp_path_factory):
    """The files of one format, what reads them, and what that gives while they are whole."""
    write, folder = request.param, tmp_path_factory.mktemp("sample")
    if write in writers.DATASET_WRITERS:
        write(folder, train=TRAIN, test=TEST)
        return _files(folder), lambda: open_dataset(folder), values(open_dataset(folder))
    if write in panoptic.WRITERS:
        path = write(folder, graphs := panoptic.some_graphs(3))
        data = open_dataset(panoptic.psg(tmp_path_factory.mktemp("data"), [], graphs))
        protocol = Protocol(match="boxes" if write is panoptic.sgbench_json else None)
        read = partial(open_predictions, path, data, protocol=protocol)
        return _files(folder), read, values(read())
    path = write(folder, TEST, writers.outputs(TEST))
    dataset = open_dataset(writers.coco(tmp_path_factory.mktemp("data"), test=TEST))
    return _files(folder), lambda: open_predictions(path, dataset), values(open_predictions(path, dataset))


def _files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def values(found):
    """What results are computed from, once it is seen to make sense, and the notes."""
    if isinstance(found, Dataset):
        for scenes in found.splits.values():
            check_sense(scenes, found.vocabulary)
            assert within(scenes.predicates, 0, len(found.vocabulary.predicates) - 1)
        return writers.contents(*found.splits.values()), found.notes
    scores = found.scores
    check_sense(scores, found.vocabulary, odd_boxes=found.has_ids)  # SGBench scores those as they are
    for array in (scores.foreground, scores.background, scores.objects.confidence):
        assert within(array, 0, np.finfo(np.float32).max)  # they need not sum to 1
    *columns, masks = vars(scores.objects).values()
    arrays = (
        *columns,
        *(masks.each() if masks else ()),
        scores.pairs.ends,
        scores.foreground,
        scores.background,
    )
    return ([array.tolist() for array in arrays], writers.contents(found.scenes)), found.provenance.notes


def check_sense(graphs, vocabulary, odd_boxes=False):
    objects, pairs = graphs.objects, graphs.pairs
    assert np.isfinite(objects.xyxy).all() and (
        odd_boxes or (objects.xyxy[:, :2] <= objects.xyxy[:, 2:]).all()
    )
    assert within(objects.labels, 0, len(vocabulary.objects) - 1) and within(pairs.ends, 0, len(objects) - 1)
    assert (ragged.owners(objects.offsets)[pairs.ends] == ragged.owners(pairs.offsets)[:, None]).all()


def within(array, low, high):
    return ((low <= array) & (array <= high)).all()


@contextmanager
def replaced(path, content):
    whole = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(whole)


@given(random=st.randoms(use_true_random=True))
def test_cut_off_files_are_refused_by_name(sample, random):
    files, read, _ = sample
    path = random.choice(files)
    start = path.read_bytes()[: random.randrange(path.stat().st_size)]
    with replaced(path, start), pytest.raises(InputError, match=path.name):
        read()


@given(random=st.randoms(use_true_random=True))
def test_changed_bytes(sample, random):
    files, read, whole = sample
    path = random.choice(files)
    content, has_checksums = bytearray(path.read_bytes()), zipfile.is_zipfile(path)
    for _ in range(random.randint(1, 3)):
        content[random.randrange(len(content))] = random.randrange(256)
    with replaced(path, content), suppress(InputError):
        assert values(read()) == whole or not has_checksums


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@given(random=st.randoms(use_true_random=True))
def test_changed_values(sample, random):
    files, read, _ = sample
    for path in [path for path in files if path.suffix == ".json"]:
        content = json.loads(path.read_bytes())
        holder, key = random.choice(list(_places(content)))
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = random.choice(STRAY_VALUES)
        with replaced(path, json.dumps(content).encode()), suppress(InputError):
            values(read())


@given(random=st.randoms(use_true_random=True))
def test_what_stands_for_a_lost_number_changes_nothing_in_silence(sample, random):
    files, read, (whole, whole_notes) = sample
    for path in [path for path in files if path.suffix == ".json"]:
        content = json.loads(path.read_bytes())
        if numbers := [
            (holder, key) for holder, key in _places(content) if type(holder[key]) in (int, float)
        ]:
            holder, key = random.choice(numbers)
            holder[key] = random.choice(NO_NUMBERS)
            if str(key).endswith("id") and isinstance(holder[key], str):  # any text may be an id
                continue
            with replaced(path, json.dumps(content).encode()), suppress(InputError):
                found, notes = values(read())
                assert found == whole or notes != whole_notes, (path.name, key, holder)


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), test=test_responses.TEST)


def _spoilt(text, random):
    """Cut off, or with a few characters changed or a value replaced."""
    if random.random() < 0.3:
        return text[: random.randrange(len(text))]
    for _ in range(random.randint(1, 3)):
        start, stop = random.choice([each.span() for each in re.finditer(r'"[^"]*"|\d+|.', text)])
        text = (
            text[:start] + random.choice([*map(json.dumps, STRAY_VALUES), *"{}[]\",'\n\ud800"]) + text[stop:]
        )
    return text


@given(random=st.randoms(use_true_random=True), protocol=st.sampled_from(["sgb", "r1-sgg"]))
def test_a_damaged_response_never_refuses_its_file_or_touches_another_image(
    tmp_path_factory, worded, random, protocol
):
    path = tmp_path_factory.mktemp("said") / "a.json"
    path.write_text(json.dumps(test_responses.entries(_spoilt(test_responses.WHOLE, random))))
    evaluation = open_run(worded, predictions=path, protocol=protocol).evaluate()
    assert evaluation.hits[2:].all() and np.isfinite(list(evaluation.result().metrics.values())).all()


@pytest.mark.parametrize("name", ["said.jsonl", "list.jsonl", "aliases.csv", "aliases.json"])
@given(random=st.randoms(use_true_random=True))
def test_damaged_lists_and_aliases_are_scored_or_refused(tmp_path_factory, worded, name, random):
    folder = tmp_path_factory.mktemp("files")
    texts = {
        "said.jsonl": "\n".join(map(json.dumps, test_responses.entries())),
        "list.jsonl": "\n".join(map(json.dumps, listed(test_responses.TEST, score=0.5))),
        "aliases.csv": "use,kind,name,means,inverse,count\nyes,object,man,cup,no,3\nyes,predicate,on,near,yes,2",
        "aliases.json": json.dumps(
            {"objects": {"man": "cup"}, "predicates": {"on": "near"}, "swapped": ["on"]}
        ),
    }
    for each, text in (texts | {name: _spoilt(texts[name], random)}).items():
        (folder / each).write_text(text, "utf-8", "surrogatepass")
    said, aliases = ("said.jsonl", name) if "aliases" in name else (name, "aliases.csv")
    with suppress(InputError):
        result = open_run(worded, predictions=folder / said, aliases=folder / aliases).evaluate().result()
        assert np.isfinite(list(result.metrics.values())).all() and str(result).encode()
