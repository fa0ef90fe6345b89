"""A damaged file is read or refused with a message. Any other exception would be a traceback."""

import json
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions
from sgg_core.errors import InputError
from tests.formats import writers

TRAIN, TEST = writers.some_graphs(2), writers.some_graphs(2, first_id=500)
STRAY_VALUES = [None, -1, 7, 10**30, 1e300, 0.5, float("nan"), "", "x", "\0", [], [[]], {}, True]


@pytest.fixture(scope="module", params=writers.DATASET_WRITERS + writers.PREDICTION_WRITERS)
def sample(request, tmp_path_factory):
    """The files of one format, and what reads them."""
    write, folder = request.param, tmp_path_factory.mktemp("sample")
    if write in writers.DATASET_WRITERS:
        write(folder, train=TRAIN, test=TEST)
        return _files(folder), lambda: open_dataset(folder)
    path = write(folder, TEST, writers.outputs(TEST))
    dataset = open_dataset(writers.coco(tmp_path_factory.mktemp("data"), test=TEST))
    return _files(folder), lambda: open_predictions(path, dataset)


def _files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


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
    files, read = sample
    path = random.choice(files)
    start = path.read_bytes()[: random.randrange(path.stat().st_size)]
    with replaced(path, start), pytest.raises(InputError, match=path.name):
        read()


@given(random=st.randoms(use_true_random=True))
def test_changed_bytes(sample, random):
    files, read = sample
    path = random.choice(files)
    content = bytearray(path.read_bytes())
    for _ in range(random.randint(1, 3)):
        content[random.randrange(len(content))] = random.randrange(256)
    with replaced(path, content), suppress(InputError):
        assert read().name


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@given(random=st.randoms(use_true_random=True))
def test_changed_values(sample, random):
    files, read = sample
    for path in [path for path in files if path.suffix == ".json"]:
        content = json.loads(path.read_bytes())
        holder, key = random.choice(list(_places(content)))
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = random.choice(STRAY_VALUES)
        with replaced(path, json.dumps(content).encode()), suppress(InputError):
            assert read().name
