"""Results that can be made again, each kept under a key of its inputs and the version of its kind."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from sgg_core.errors import InputError
from sgg_core.workspace import folders, open_files, records

T = TypeVar("T")
LIMIT_VARIABLE = "SGG_LENS_CACHE_GB"
DEFAULT_GIGABYTES = 10
_OVERSHOOT = 0.005  # the share of the limit that a process may write before it measures the cache again
_ENTRY = re.compile(r"\w+(-[0-9a-f]{24}){2}|vg150-(files|browsed)")
_FORMAT_1_ENTRY = re.compile(r"\w+(-[0-9a-f]{12})?-[0-9a-f]{32}")  # as other programs name theirs too

# Raise a kind's number when the same key would give another result. That discards its entries, and those of
# the kinds that are made from it. tests/workspace/test_cache_versions.py notices a number that was forgotten.
VERSIONS = {
    "Dataset": 2,  # read from its files, or simulated
    "Predictions": 2,  # as read from their file
    "Masks": 1,  # a split's true ones
    "Readable": 1,
    "Texts": 1,  # the tests stand in for the pretrained networks, so they do not see a change within those
    "DetectorOutput": 1,  # likewise
    "ModelInputs": 2,
    "Scores": 2,  # a model's, or a file's once rewritten
    "Evidence": 1,
    "Projection": 1,
    "files": 1,
}
_MADE_FROM = {
    "DetectorOutput": ["Texts"],
    "ModelInputs": ["DetectorOutput"],
    "Scores": ["ModelInputs", "Predictions"],
    "Evidence": ["Scores"],
}

_bytes_until_trim: dict[Path, float] = {}  # by cache folder
_in_use: dict[tuple[Path, object], BinaryIO] = {}  # by cache folder and source


def root() -> Path:
    return folders.home() / "cache"


def limit() -> float:
    """In bytes."""
    text = os.environ.get(LIMIT_VARIABLE) or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f"{LIMIT_VARIABLE} is {text!r}. Set it to a number of gigabytes, such as 20.")


def cached(
    kind: type[T],
    key: tuple[object, ...],
    build: Callable[[Path], T],
    source: object = None,
    *,
    owners: Iterable[str] = (),
    version: object = None,
) -> T:
    """The record kept under `key`, built once. `build` gets the folder in which it may allocate arrays.

    It is dropped when one of its `owners` (see `Shelf.owner`) is removed, and when a newer record names the
    same `source`, so a rewritten file does not fill the disk. A kind that is not in `VERSIONS` needs a `version`.
    """

    def store(stage: Path) -> None:
        records.save(build(stage), stage)

    entry = _entry(kind.__name__, key, source, version)
    with suppress(InputError):  # not built yet, or damaged
        mark_used(entry, owners)
        return records.load(kind, entry)
    return _built(entry, partial(records.load, kind), store, bool(source), owners)


def cached_folder(key: tuple[object, ...], fill: Callable[[Path], object], source: object) -> Path:
    """The same for a folder of files, which stays until this process ends or the source changes.

    Its files are opened by their paths, at any later time, so nothing else tells that it is still needed.
    """

    def hold(entry: Path) -> Path:
        if not entry.is_dir():
            raise InputError(f"{entry} is not there.")
        earlier = _in_use.get((root(), source))
        _in_use[root(), source] = file = (entry / folders.IN_USE).open("ab")
        open_files.hold(file)
        if earlier:
            earlier.close()
        mark_used(entry)
        return entry

    return _built(_entry("files", key, source), hold, fill, replaces=True, owners=())


def version_of(kind: str) -> tuple[object, ...]:
    return VERSIONS[kind], *map(version_of, _MADE_FROM.get(kind, ()))


def _entry(kind: str, key: object, source: object, version: object = None) -> Path:
    state = records.FORMAT_VERSION, version or version_of(kind), key
    return root() / f"{kind.lower()}-{_digest(source or key)}-{_digest(state)}"


def _built(
    entry: Path,
    read: Callable[[Path], T],
    fill: Callable[[Path], object],
    replaces: bool,
    owners: Iterable[str],
) -> T:
    allowance = _OVERSHOOT * limit()
    with folders.locked(entry):
        with suppress(InputError):  # another writer may have held the lock
            return read(entry)
        shutil.rmtree(entry, ignore_errors=True)
        with folders.staged(entry) as stage:
            fill(stage)
        mark_used(entry, owners)
        # Measuring the whole cache after each of many small entries would take quadratic time.
        left = _bytes_until_trim[root()] = _bytes_until_trim.get(root(), 0) - folders.size(entry)
        if left < 0 or replaces:
            _bytes_until_trim[root()] = allowance
            trim()
        return read(entry)


def mark_used(entry: Path, owners: Iterable[str] = ()) -> None:
    with suppress(OSError):  # a read-only cache still serves what it holds
        for owner in owners:
            (entry / _owner_file(owner)).touch()
        os.utime(entry)


def trim() -> None:
    """Drop the entries that newer ones have replaced, and then the least recently used, down to the limit."""
    folders.sweep()
    entries = []
    for entry in _entries():
        with suppress(FileNotFoundError):  # another process may be trimming too
            entries.append((entry.stat().st_mtime_ns, entry, folders.size(entry)))
    entries.sort()
    newest = {_source_of(entry): entry for _, entry, _ in entries}
    entries.sort(key=lambda row: newest[_source_of(row[1])] == row[1])
    excess = sum(size for _, _, size in entries) - limit()
    for _, entry, size in entries:
        if (excess > 0 or newest[_source_of(entry)] != entry) and folders.discard_if_unused(entry):
            excess -= size


def drop_owned(owner: str) -> None:
    for marker in root().glob(f"[!.]*/{_owner_file(owner)}"):
        folders.discard(marker.parent)


def clear() -> None:
    """All but the folders of files that another process is reading."""
    while _in_use:
        _in_use.popitem()[1].close()
    for folder in _entries():
        if not open_files.is_held(folder / folders.IN_USE):
            folders.discard(folder)
    folders.sweep()


def megabytes() -> float:
    return folders.megabytes(*_entries())


def holds(path: Path) -> bool:
    """Whether the path lies in an entry, and so will not last."""
    real, own = path.resolve(), root().resolve()
    return any(above.parent == own and _is_entry(above) for above in (real, *real.parents))


def stamp(path: Path) -> tuple[object, ...]:
    """A part of a key that changes with the file, even if its size and modification time are put back."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _entries() -> list[Path]:
    return list(filter(_is_entry, root().glob("*")))


def _is_entry(path: Path) -> bool:
    return bool(
        _ENTRY.fullmatch(path.name) or (_FORMAT_1_ENTRY.fullmatch(path.name) and folders.is_ours(path))
    )


def _source_of(entry: Path) -> tuple[str, ...]:
    return tuple(entry.name.split("-")[:2])


def _owner_file(owner: str) -> str:
    return f"owner-{_digest(owner)}"


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:24]
