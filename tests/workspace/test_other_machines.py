"""Windows's refusal to move mapped files, and a container in which nothing can be written."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sgg_core import InputError, open_run
from sgg_core.catalog.datasets import add_dataset
from sgg_core.catalog.imports import add_run
from sgg_core.workspace import folders, records
from sgg_core.workspace.shelves import RUNS
from tests.formats import writers
from tests.support import cli

MAPS = Path("/proc/self/maps")


@pytest.fixture
def windows(home, monkeypatch):
    """Every array is mapped, and neither a mapped file nor a folder above it can be renamed or removed."""
    if not MAPS.exists():
        pytest.skip("needs Linux's list of mapped files")

    def refusing(operation):
        def call(path, *arguments, dir_fd=None, **options):
            real = os.path.realpath(path if dir_fd is None else f"/proc/self/fd/{dir_fd}/{path}")
            if any(real + end in MAPS.read_text() for end in "/\n"):
                raise PermissionError(errno.EACCES, "The file is being used by another process", real)
            return operation(path, *arguments, **options, **({} if dir_fd is None else {"dir_fd": dir_fd}))

        return call

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(records, "MAPPED_BYTES", 0)


def test_on_windows_a_run_is_imported_scored_removed_and_imported_again(windows, home, tmp_path):
    graphs = writers.some_graphs(20)
    add_dataset(writers.coco(tmp_path / "data", test=graphs), "data")
    for seed in range(2):
        add_run(writers.plain(tmp_path / "run.npz", graphs, writers.outputs(graphs, seed)), "mine", "data")
        assert open_run(predictions="mine").evaluate().headline["R"] > 0
        assert cli("data", "remove", "run", "mine").exit_code == 0
    assert open_run("simulated:40").evaluate("train-est").headline["R"] > 0
    assert cli("data", "remove", "dataset", "data").exit_code == cli("data", "clean").exit_code == 0
    assert not list(home.glob("*/*"))


def test_on_windows_what_is_in_use_is_hidden_at_once_and_removed_later(windows, home):
    with RUNS.adding("mine") as stage:
        records.save([np.arange(5)], stage)
    (in_use,) = records.load(list[np.ndarray], RUNS.path("mine"))
    RUNS.remove("mine")
    assert RUNS.names() == [] and in_use.sum() == 10
    with pytest.raises(InputError, match="still has its files open"):
        RUNS.check_free("mine")
    del in_use
    folders.sweep()
    assert not list(RUNS.folder.iterdir())


def test_kernels_run_where_numba_can_write_nowhere(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # not even root can make a folder below a file
    script = "from sgg_core.support.compiled import kernel\n@kernel\ndef twice(x):\n    return 2 * x\nprint(twice(4))"
    (tmp_path / "loops.py").write_text(script)
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert (
        subprocess.check_output([sys.executable, tmp_path / "loops.py"], env=os.environ | nowhere) == b"8\n"
    )


def test_a_workspace_that_cannot_be_written_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SGG_LENS_HOME", str(tmp_path / "file" / "home"))
    assert "Set SGG_LENS_HOME to a folder" in cli("evaluate", "--data", "simulated:41").stderr
