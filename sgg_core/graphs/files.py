"""The files that graphs are saved as: their kinds, their names, and the data for other programs."""

import io
import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from sgg_core.data.boxes import why_not_pixels
from sgg_core.errors import InputError
from sgg_core.formats.text import read_json
from sgg_core.graphs.graph import Edge, Node, SceneGraph
from sgg_core.graphs.render.svg import printable, to_png
from sgg_core.vision.photo import SUFFIXES, BadPhoto
from sgg_core.workspace import folders

MEDIA_TYPES = {
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "png": "image/png",
    "json": "application/json",
    "graphml": "application/xml",
}
PICTURES = "pdf", "svg", "png"
PAGE_WIDTH = 6.875  # inches, in a two-column paper
PNG_WIDTH = 2400  # 300 dots an inch across a page, with some to spare


def kind_of(path: Path, kinds: Collection[str] = MEDIA_TYPES) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in kinds:
        raise InputError(f"{path} must end in one of {', '.join('.' + kind for kind in kinds)}.")
    return kind


def save(
    path: str | Path,
    export: Callable[[str], bytes],
    sources: Sequence[Path],
    kinds: Collection[str] = MEDIA_TYPES,
) -> None:
    folders.check_outputs([path := folders.expanded(path)], sources)
    content = export(kind_of(path, kinds))
    path.parent.mkdir(parents=True, exist_ok=True)
    folders.write_file(path, content)


def to_picture(markup: str, kind: str) -> bytes:
    """SVG as a file of one of the kinds in PICTURES. A PDF or PNG prints as wide as a page."""
    if kind == "svg":
        return markup.encode()
    if kind == "pdf":
        from sgg_core.graphs.render.pdf import to_pdf  # matplotlib is slow to import

        return to_pdf(markup, PAGE_WIDTH)
    if kind != "png":
        raise InputError(f"A picture's kind must be one of {', '.join(PICTURES)}, not {kind!r}.")
    file, dots = io.BytesIO(), PNG_WIDTH / PAGE_WIDTH
    Image.open(io.BytesIO(to_png(markup, PNG_WIDTH))).save(file, "PNG", dpi=(dots, dots))
    return file.getvalue()


def output_paths(sources: Sequence[Path], out: Path, kind: str | None = None) -> dict[Path, Path]:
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


def to_json(graphs: dict[str, SceneGraph]) -> bytes:
    """The last graph's relations are "relations"; an earlier one's are "relations_<its name>"."""
    *earlier, (_, graph) = graphs.items()
    content = {
        "width": graph.width,
        "height": graph.height,
        "objects": [
            {
                "label": node.label,
                "box": list(map(float, node.box)) if node.has_box else None,
                "score": float(node.score),
            }
            for node in graph.nodes
        ],
        "relations": _relations(graph),
        **{f"relations_{name}": _relations(other) for name, other in earlier},
    }
    return json.dumps(content, indent=2, ensure_ascii=False).encode()


@dataclass
class _Saved:
    objects: tuple[Node, ...]
    width: float | None = None
    height: float | None = None


def read_objects(path: Path, size: tuple[int, int]) -> tuple[Node, ...]:
    """For a photo of that size, from JSON as `to_json` writes it. Only labels and boxes are needed."""
    saved = read_json(path, _Saved)
    if saved.width and saved.height and (saved.width, saved.height) != size:
        raise InputError(
            f"The boxes in {path} are for a photo of {saved.width:g} × {saved.height:g}, "
            f"and this one is {size[0]} × {size[1]}. Give the photo that they were made for."
        )
    check_in_pixels(np.array([node.box for node in saved.objects]).reshape(-1, 4), size, str(path))
    return saved.objects


def check_in_pixels(xyxy: np.ndarray, size: tuple[float, float], source: str, advice: str = "") -> None:
    """Without ground truth, only the photo can show that boxes follow another convention."""
    if problem := why_not_pixels(xyxy, size):
        raise BadPhoto(
            f"The boxes of {source} {problem}. Give them as x1, y1, x2, y2 in the photo's pixels{advice}."
        )


def to_graphml(graph: SceneGraph) -> bytes:
    import networkx as nx

    network = nx.MultiDiGraph(width=graph.width, height=graph.height)
    for number, node in enumerate(graph.nodes):
        corners = dict(zip(("x1", "y1", "x2", "y2"), map(float, node.box))) if node.has_box else {}
        network.add_node(number, label=printable(node.label), score=float(node.score), **corners)
    for number, edge in enumerate(graph.edges):
        attributes = _attributes(edge) | {"label": printable(edge.predicate), "doubtful": edge.doubtful}
        network.add_edge(*edge.ends, key=number, **attributes)
    file = io.BytesIO()
    nx.write_graphml(network, file)
    return file.getvalue()


def _relations(graph: SceneGraph) -> list[dict[str, Any]]:
    return [
        {"subject": edge.subject, "predicate": edge.predicate, "object": edge.object} | _attributes(edge)
        for edge in graph.edges
    ]


def _attributes(edge: Edge) -> dict[str, Any]:
    """Only those that it has."""
    marks = {"verdict": edge.verdict, "doubtful": edge.doubtful}
    score = {} if math.isnan(edge.score) else {"score": float(edge.score)}
    return score | {name: mark for name, mark in marks.items() if mark}
