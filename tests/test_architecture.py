"""Imports run one way, and the library stands without the app."""

import ast
import graphlib

from tests.support import ROOT


def imports_of(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_library_imports_neither_streamlit_nor_the_app():
    imported = {name.split(".")[0] for path in (ROOT / "sgg_core").rglob("*.py") for name in imports_of(path)}
    assert "numpy" in imported
    assert not imported & {"streamlit", "app", "sgg_app", "click"}


def test_no_two_parts_of_the_library_import_each_other():
    uses = {}
    for path in (ROOT / "sgg_core").rglob("*.py"):
        part = path.relative_to(ROOT).with_suffix("").parts[1]
        others = {name.split(".")[1] for name in imports_of(path) if name.startswith("sgg_core.")}
        uses.setdefault(part, set()).update(others - {part})
    assert {"runs", "scenes"} <= set(graphlib.TopologicalSorter(uses).static_order())
