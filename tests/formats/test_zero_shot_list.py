import pickle

import numpy as np
import pytest
import torch

from sgg_core.errors import InputError
from sgg_core.formats.zero_shot_list import read_rows
from tests.formats.writers import dump

ROWS = [[1, 2, 3], [150, 7, 50]]
CONTAINERS = {
    "lists": lambda: ROWS,
    "tuples": lambda: tuple(map(tuple, ROWS)),
    "set": lambda: set(map(tuple, ROWS)),
    "frozenset": lambda: frozenset(map(tuple, ROWS)),
    "array": lambda: np.array(ROWS, np.int32),
    "float array by columns": lambda: np.array(ROWS, float, order="F"),
    "list of arrays": lambda: list(np.array(ROWS)),
    "set of NumPy's numbers": lambda: set(map(tuple, np.array(ROWS))),
}
TENSORS = {
    "tensor": lambda: torch.tensor(ROWS),
    "transposed float tensor": lambda: torch.tensor(ROWS).float().T.contiguous().T,
    "list of tensors": lambda: list(torch.tensor(ROWS)),
    "set of torch's numbers": lambda: set(map(tuple, torch.tensor(ROWS))),
}


def rows_of(path):
    rows = read_rows(path)
    assert rows.dtype == np.int64
    return sorted(rows.tolist())


@pytest.mark.parametrize("name", CONTAINERS | TENSORS)
@pytest.mark.parametrize("zipped", [True, False])
def test_whatever_torch_saves(tmp_path, name, zipped):
    torch.save((CONTAINERS | TENSORS)[name](), tmp_path / "a.pytorch", _use_new_zipfile_serialization=zipped)
    assert rows_of(tmp_path / "a.pytorch") == ROWS


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_plain_pickle_of_any_protocol(tmp_path, name):
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        (path := tmp_path / f"{protocol}.pkl").write_bytes(pickle.dumps(CONTAINERS[name](), protocol))
        assert rows_of(path) == ROWS


@pytest.mark.parametrize("module", ["core.multiarray", "core._multiarray_umath", "_core._multiarray_umath"])
@pytest.mark.parametrize("name", ["array", "set of NumPy's numbers"])
def test_any_version_of_numpy(tmp_path, module, name):
    content = pickle.dumps(CONTAINERS[name](), 2)
    assert b"_core.multiarray" in content
    (tmp_path / "a.pth").write_bytes(content.replace(b"_core.multiarray", module.encode()))
    assert rows_of(tmp_path / "a.pth") == ROWS


def test_json_npy_and_an_empty_list(tmp_path):
    np.save(tmp_path / "a.npy", ROWS)
    torch.save(torch.tensor([]), tmp_path / "none.pt")
    assert rows_of(tmp_path / "a.npy") == rows_of(dump(tmp_path / "a.json", ROWS)) == ROWS
    assert read_rows(tmp_path / "none.pt").shape == read_rows(dump(tmp_path / "b.json", [])).shape == (0, 3)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        *(
            (each, "one table of three columns")
            for each in (
                [1, 2, 3],
                [[1, 2]],
                [["man", "horse", "on"]],
                {"rows": ROWS},
                [[[1], [2], [3]]],
                None,
            )
        ),
        ([[1, 2, 2.5]], "not a whole number"),
        ([[1, 2, 10**30]], "expected layout"),
        (torch.nn.Linear(3, 3), "not plain data.*Save the list again"),
    ],
)
def test_anything_else_is_refused(tmp_path, saved, cause):
    torch.save(saved, tmp_path / "a.pt")
    with pytest.raises(InputError, match=cause):
        read_rows(tmp_path / "a.pt")


@pytest.mark.parametrize("name", ["a.npy", "a.pkl"])
def test_a_file_that_is_cut_off_is_refused_by_name(tmp_path, name):
    np.save(tmp_path / "a.npy", ROWS)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(np.array(ROWS), 5))
    whole = (tmp_path / name).read_bytes()
    for length in range(len(whole)):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_rows(tmp_path / name)
