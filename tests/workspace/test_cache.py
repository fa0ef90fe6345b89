"""The cache follows the code, stays within its limit, and keeps few files open."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import grimp
import numpy as np
import pytest

from sgg_core.errors import InputError
from sgg_core.workspace import cache, code, folders, records
from sgg_core.workspace.shelves import DATASETS
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("home")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")


@dataclass(frozen=True)
class Megabyte:
    values: np.ndarray


def entry(name, **options):
    return cache.cached(Megabyte, (name,), lambda _: Megabyte(np.full(250_000, name)), **options)


def kept():
    return {str(records.load(Megabyte, folder).values[0]) for folder in cache.root().glob("megabyte-*")}


def age_all():
    """A file system's clock may be too coarse to order what a test does."""
    for folder in cache.root().iterdir():
        os.utime(folder, (folder.stat().st_mtime - 10,) * 2)


def test_what_was_used_longest_ago_goes_first(monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0.0035")
    for name in "abcad":
        entry(name)
        age_all()
    assert kept() == set("acd") and folders.size(cache.root()) < cache.limit()


def test_what_is_mapped_or_just_built_stays(monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")
    monkeypatch.setattr(records, "MAPPED_BYTES", 0)
    in_use = entry("a").values[:5]
    entry("b")
    entry("c")
    assert kept() == set("ac")
    del in_use
    cache.trim()
    assert not list(cache.root().iterdir())


@pytest.mark.parametrize("text", ["lots", "-1", "nan"])
def test_a_limit_must_be_a_number(monkeypatch, text):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, text)
    with pytest.raises(InputError, match="number of gigabytes"):
        entry("a")


def test_entries_go_with_their_owner():
    with DATASETS.adding("mine"):
        pass
    entry("a", owners=[DATASETS.owner("mine")])
    entry("b", owners=[DATASETS.owner("other")])
    entry("c")
    entry("c", owners=[DATASETS.owner("mine")])  # the same scenes, first by their path and then by name
    DATASETS.remove("mine")
    assert kept() == {"b"}


def test_an_edit_replaces_the_results_that_depend_on_it_and_no_others(tmp_path, home):
    for package, folder in [("sgg_core", "sgg_core"), ("sgg_assets", "assets")]:
        shutil.copytree(
            ROOT / folder, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__", "*.safetensors")
        )

    def simulate_after_editing(file):
        with (tmp_path / "sgg_core" / file).open("a") as source:
            source.write("\n")
        script = "from sgg_core.simulation import simulated_dataset; simulated_dataset(20)"
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
        (folder,) = home.glob("cache/*")
        return folder

    first = simulate_after_editing("version.py")
    assert simulate_after_editing("runs/run.py") == first
    assert simulate_after_editing("simulation/sampling.py") != first


def test_no_import_escapes_the_digest():
    graph = grimp.build_graph("sgg_core", cache_dir=None)
    for module in [name for name in graph.modules if name != "sgg_core" and not code.files(name)]:
        graph.remove_module(module)  # those that change no result
    for module in graph.modules - {"sgg_core"}:
        for imported in graph.find_modules_directly_imported_by(module):
            assert code.files(imported) <= code.files(module), (module, imported)
    assert "vctree.py" in {file.name for file in code.files("sgg_core.models.inference")}


@posix
def test_all_eleven_models_work_with_256_open_files():
    script = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
from sgg_core import open_run
runs = [open_run("simulated:60", alpha=alpha) for alpha in range(11)]
kept = [run.evaluate("adaptive", split=split) for run in runs for split in ("val", "test")]
assert all(evaluation.headline["R"] > 0 for evaluation in kept)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
