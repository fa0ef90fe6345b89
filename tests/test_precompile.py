import re

from sgg_app.precompile import compile_once
from tests.support import ROOT


def test_every_kernel_is_compiled_and_kept(monkeypatch, tmp_path, home):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compile_once()
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "sgg_core").rglob("*.py"))
    kernels = set(re.findall(r"^@kernel\ndef (\w+)", sources, re.MULTILINE))
    kept = {re.split("[.-]", path.name)[1] for path in tmp_path.rglob("*.nbc")}
    assert "anneal" in kernels and kernels | {"_derive"} <= kept


def test_only_one_helper_asks_numba_to_cache():
    """Anywhere else it would fail in a read-only installation."""
    files = [path for folder in ("sgg_core", "app") for path in (ROOT / folder).rglob("*.py")]
    assert [path.name for path in files if "cache=True" in path.read_text("utf-8")] == ["compiled.py"]
