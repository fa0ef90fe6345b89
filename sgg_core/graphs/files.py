"""Graphs as data for other programs."""

import io
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.data.boxes import why_not_pixels
from sgg_core.errors import InputError
from sgg_core.formats.text import read_json
from sgg_core.graphs.graph import Edge, Node, SceneGraph
from sgg_core.graphs.render.svg import printable
from sgg_core.vision.photo import BadPhoto


def to_json(graphs: dict[str, SceneGraph]) -> bytes:
    """The last graph's relations are "relations"; an earlier one's are "relations_<its name>"."""
    *earlier, (_, graph) = graphs.items()
    content = {
        "width": graph.width,
        "height": graph.height,
        "objects": [
            {"label": node.label, "box": list(map(float, node.box)), "score": float(node.score)}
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
        corners = dict(zip(("x1", "y1", "x2", "y2"), map(float, node.box)))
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
