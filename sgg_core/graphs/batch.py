"""Many photos at once: which files are meant, and where each one's graph goes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.graphs.drawing import kind_of
from sgg_core.vision.photo import SUFFIXES


def plan(sources: Sequence[Path], out: Path, kind: str | None = None) -> dict[Path, Path]:
    """One photo goes to `out`. Of several, graphs.png gives graphs-<photo>.png, and a folder <photo>.svg."""
    photos = list(dict.fromkeys(photo for source in sources for photo in _photos(source)))
    if out.is_dir() or not out.suffix:
        targets = [out / f"{name}.{kind or 'svg'}" for name in _distinct_stems(photos)]
    elif len(sources) == 1 and not sources[0].is_dir():
        targets = [out]
    else:
        targets = [out.with_stem(f"{out.stem}-{name}") for name in _distinct_stems(photos)]
    if kind_of(targets[0]) != kind and kind:
        raise InputError(f"{out} is not a .{kind} file. Leave out --format, or give a folder as --out.")
    return dict(zip(photos, targets))


def _photos(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    photos = sorted(path for path in source.glob("[!.]*") if path.suffix[1:].lower() in SUFFIXES)
    if not photos:
        raise InputError(f"{source} holds no photo ({', '.join(SUFFIXES)}).")
    return photos


def _distinct_stems(photos: list[Path]) -> list[str]:
    """Even on a disk that ignores case."""
    stems, taken, names = Counter(photo.stem.casefold() for photo in photos), set(), []
    for photo in photos:
        name = wanted = photo.stem if stems[photo.stem.casefold()] == 1 else photo.name.replace(".", "-")
        number = 1
        while name.casefold() in taken:
            name = f"{wanted}-{(number := number + 1)}"
        taken.add(name.casefold())
        names.append(name)
    return names
