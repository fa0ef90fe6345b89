"""The cache follows its versions, stays within its limit, and keeps few files open."""

import os
import subprocess
import sys
from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest

from sgg_core.errors import InputError
from sgg_core.workspace import cache, folders, records
from sgg_core.workspace.shelves import DATASETS

pytestmark = pytest.mark.usefixtures("home")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")


@dataclass(frozen=True)
class Megabyte:
    values: np.ndarray


def entry(name, **options):
    return cache.cached(Megabyte, (name,), lambda _: Megabyte(np.full(250_000, name)), version=1, **options)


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


def test_a_new_version_replaces_its_kind_and_what_is_made_from_it_and_no_others(monkeypatch):
    def entries():
        for name in cache.VERSIONS:
            kind = make_dataclass(name, [])
            cache.cached(kind, (), lambda _, kind=kind: kind(), source="a file")
        return {folder.name for folder in cache.root().iterdir()}

    before = entries()
    assert entries() == before
    age_all()
    monkeypatch.setitem(cache.VERSIONS, "ModelInputs", 0)
    assert {name.partition("-")[0] for name in before - entries()} == {"modelinputs", "scores", "evidence"}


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
