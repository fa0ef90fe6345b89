"""A digest of the code behind a result, so that a cached result never outlives the code that made it."""

import hashlib
import os
import re
import sys
import time
from functools import cache
from pathlib import Path

_LIBRARY = Path(__file__).parents[1]
_IMPORT = re.compile(rb"sgg_core([\w.]*)(?: import (\([^)]*\)|.*))?")
_CHANGES_NO_RESULT = re.compile(r"errors|version|workspace(/.*)?|support/(background|devices|lazy|progress)")
_STARTED = time.time()


@cache
def digest(module: str) -> str:
    """Of a module's source, and of all that it imports from the library, however indirectly."""
    contents = sorted(_read(file)[0] for file in files(module))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:32]


def files(module: str) -> set[Path]:
    """Found in the text, so that imports within functions count, and nothing has to be imported."""
    package, _, rest = module.partition(".")
    first = _file(rest) if package == "sgg_core" else getattr(sys.modules.get(module), "__file__", None)
    found, waiting = set(), [Path(first)] if first else []
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _read(file)[1]
    return found


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports."""
    source, imported = file.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        for name in re.findall(rb"\w+", names) or [b""]:
            imported.append(_file((module + b"." + name).decode()) or _file(module.decode()))
    if file.name == "__init__.py" and b"import_module(" in source:
        imported += file.parent.rglob("*.py")
    # A file that was edited after this process began may not be the code that it runs.
    unsure = os.urandom(16) if _STARTED < file.stat().st_mtime <= time.time() else b""
    return hashlib.sha256(source + unsure).digest(), [each for each in imported if each]


def _file(module: str) -> Path | None:
    """From a dotted name within the library."""
    name = module.strip(".").replace(".", "/")
    return None if _CHANGES_NO_RESULT.fullmatch(name) else _modules().get(name)


@cache
def _modules() -> dict[str, Path]:
    return {
        file.relative_to(_LIBRARY).as_posix().removesuffix(".py").removesuffix("/__init__"): file
        for file in _LIBRARY.rglob("*.py")
    }
