"""No page is the first to compile a kernel."""

import os
import subprocess
import sys
from unittest.mock import Mock

from sgg_app import precompile
from sgg_core.support import background

EVERY_KERNEL_IS_READY = """
import importlib, inspect, pkgutil, sys
from numba.extending import is_jitted
import sgg_core
from sgg_app.precompile import use_every_kernel

use_every_kernel()
kernels = {}
for module in pkgutil.walk_packages(sgg_core.__path__, "sgg_core."):
    for name, value in vars(importlib.import_module(module.name)).items():
        loop = getattr(value, "__wrapped__", None) if inspect.isfunction(value) else value
        if is_jitted(loop) and loop.targetoptions.get("nogil"):  # the others are called only by these
            kernels[name] = loop
assert {"anneal", "_derive"} <= set(kernels), list(kernels)
for name, loop in kernels.items():
    assert loop.signatures, f"precompile never uses {name}"
    assert sys.argv[1] == "first" or not loop.stats.cache_misses, f"{name} was not kept on disk"
"""


def test_every_kernel_is_compiled_and_a_later_process_compiles_none(home):
    for time in ("first", "again"):
        subprocess.run([sys.executable, "-c", EVERY_KERNEL_IS_READY, time], check=True)


def test_it_is_done_once(monkeypatch, home):
    monkeypatch.setattr(background, "in_process", started := Mock(return_value=precompile.Compiled()))
    assert precompile.compile_once() == precompile.compile_once()
    started.assert_called_once_with(precompile.use_every_kernel)


def test_the_library_imports_where_numba_can_write_nowhere():
    """As in a read-only installation, where asking numba to cache a loop raises at once."""
    script = """
import importlib, pkgutil, sgg_core
for module in pkgutil.walk_packages(sgg_core.__path__, "sgg_core."):
    importlib.import_module(module.name)
"""
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-c", script], env=os.environ | nowhere, check=True)
