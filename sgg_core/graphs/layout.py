"""One set of positions for graphs that are compared, so that only what differs is seen to differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgg_core.graphs import annealing, style
from sgg_core.graphs.annealing import HALF_H, HALF_W, PANELS, STEP_X, STEP_Y, X, Y
from sgg_core.graphs.graph import Edge, SceneGraph

TRIES_PER_ITEM = 1200
MARGIN = 6


@dataclass(frozen=True, eq=False)
class Layout:
    width: float
    height: float
    nodes: np.ndarray  # (nodes, 2): centres
    labels: dict[tuple[int, int], np.ndarray]  # the centre of the label of each (subject, object)


def arrows(graph: SceneGraph) -> dict[tuple[int, int], list[Edge]]:
    """One arrow for each pair, labelled with all its predicates."""
    found: dict[tuple[int, int], list[Edge]] = {}
    for edge in graph.edges:
        found.setdefault(edge.ends, []).append(edge)
    return found


def lay_out(graphs: Sequence[SceneGraph]) -> Layout:
    """Near their places in the photo where that costs no clarity. No two labels overlap."""
    count = len(graphs[0].nodes)
    if not count:
        return Layout(0, 0, np.empty((0, 2)), {})
    pairs, items = _items(graphs)
    width, height = _canvas(items, len(graphs))
    homes = _homes(graphs[0]) * [width, height]
    items[:count, [annealing.HOME_X, annealing.HOME_Y]] = homes
    items[:count, [X, Y]] = (homes / [STEP_X, STEP_Y]).round() * [STEP_X, STEP_Y]
    heats = np.geomspace(14, 0.15, TRIES_PER_ITEM * len(items))
    items = annealing.anneal(items, width, height, 0.006, heats, np.random.default_rng(0))
    centres, halves = _spread(items), items[:, [HALF_W, HALF_H]]
    centres = centres - (centres - halves).min(axis=0) + MARGIN
    width, height = (centres + halves).max(axis=0) + MARGIN
    return Layout(width, height, centres[:count], dict(zip(pairs, centres[count:])))


def _items(graphs: Sequence[SceneGraph]) -> tuple[list[tuple[int, int]], np.ndarray]:
    everywhere = 2 ** len(graphs) - 1
    nodes = [[0, 0, *style.node_size(name) / 2, everywhere, 0, 0, -1, -1, 0, 0] for name in graphs[0].names]
    labels: dict[tuple[int, int], np.ndarray] = {}
    for panel, graph in enumerate(graphs):
        for ends, edges in arrows(graph).items():
            aside = -60 if ends[0] == ends[1] else 0
            label = labels.setdefault(ends, np.array([0, 0, 0, 0, 0, 0, 0, *ends, 0.5, aside]))
            label[[HALF_W, HALF_H]] = np.maximum(label[[HALF_W, HALF_H]], style.label_size(edges) / 2)
            label[PANELS] += 2**panel
    return list(labels), np.array([*nodes, *labels.values()], np.float64)


def _canvas(items: np.ndarray, panels: int) -> tuple[float, float]:
    """Room for the fullest panel, a little wider than tall."""
    areas = (2 * items[:, HALF_W] + 30) * (2 * items[:, HALF_H] + 30)
    fullest = max(areas[items[:, PANELS].astype(int) >> panel & 1 > 0].sum() for panel in range(panels))
    area = 1.5 * (fullest + areas.sum()) / 2
    width = max((1.1 * area) ** 0.5, 300)
    return width, max(area / width, 200)


def _homes(graph: SceneGraph) -> np.ndarray:
    """Each box's centre by its rank along each axis, from -0.4 to 0.4."""
    boxes = np.array([node.box for node in graph.nodes])
    ranks = (boxes[:, :2] + boxes[:, 2:]).argsort(axis=0, kind="stable").argsort(axis=0)
    return 0.8 * ((ranks + 0.5) / len(boxes) - 0.5)


def _spread(items: np.ndarray) -> np.ndarray:
    """The centres, moved apart as far as it takes to clear any overlap that annealing left."""
    centres, halves, panels = items[:, [X, Y]], items[:, [HALF_W, HALF_H]], items[:, PANELS].astype(int)
    a, b = np.nonzero(np.triu(panels[:, None] & panels, 1))
    needed = (halves[a] + halves[b] + 2) / np.maximum(np.abs(centres[a] - centres[b]), 1)
    return centres * needed.min(axis=1).max(initial=1)
