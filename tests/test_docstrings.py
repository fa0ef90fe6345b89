"""The examples in the library's docstrings run, in the tests' workspace and a temporary folder."""

import doctest
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest

from sgg_core.debias import METHODS

ROOT = Path(__file__).parents[1]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "sgg_core").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(METHODS):
        result = doctest.testmod(import_module(name), optionflags=doctest.ELLIPSIS)
    assert result.attempted and not result.failed
