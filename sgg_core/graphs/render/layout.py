"""One set of positions for graphs that are compared, so that only what differs is seen to differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from sgg_core.graphs.graph import Edge, SceneGraph, shown_names
from sgg_core.graphs.render import annealing, style
from sgg_core.graphs.render.annealing import HALF_H, HALF_W, HOME_X, HOME_Y, PANELS, PULL, SUBJECT, X, Y
from sgg_core.graphs.render.arrows import curve, tangles

TRIES_PER_ITEM, MOST_TRIES = 1200, 100_000
LATTICE = annealing.STEP_X, annealing.STEP_Y
HOT, WARM, COLD = 14.0, 6.0, 0.15
TO_PHOTO, TO_EARLIER = 0.012, 0.02  # the cost of a pixel between a node and its place there
SMALL, MARGIN = np.array([290, 250]), 6
PLANAR = 4  # nodes. So few can always be drawn without a crossing
ATTEMPTS, ATTEMPTS_IN_ROOM = 40, 3
Ends = tuple[int, int]  # subject and object
Size = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Layout:
    width: float
    height: float
    nodes: dict[int, np.ndarray]  # the centre of each node that any of the graphs relates
    labels: dict[Ends, np.ndarray]  # the centre of the label of each (subject, object)
    sizes: dict[int, np.ndarray]  # of the nodes

    def curve(self, ends: Ends) -> np.ndarray:
        start, end = ends
        return curve(
            self.nodes[start], self.sizes[start], self.labels[ends], self.nodes[end], self.sizes[end]
        )

    def tangles(self, graph: SceneGraph) -> int:
        found, nodes = arrows(graph), sorted(graph.related)
        centres = [*(self.labels[ends] for ends in found), *(self.nodes[node] for node in nodes)]
        sizes = [*map(style.label_size, found.values()), *(self.sizes[node] for node in nodes)]
        return tangles(list(map(self.curve, found)), np.array(centres), np.array(sizes))


def arrows(graph: SceneGraph) -> dict[Ends, list[Edge]]:
    """One arrow for each pair, labelled with all its predicates."""
    found: dict[Ends, list[Edge]] = {}
    for edge in graph.edges:
        found.setdefault(edge.ends, []).append(edge)
    return found


def lay_out(graphs: Sequence[SceneGraph], aspect: float) -> Layout:
    """No two labels overlap. Nodes lie near their places in the photo where that costs no clarity."""
    if not any(graph.edges for graph in graphs):
        return Layout(0, 0, {}, {}, {})
    tried = {}
    for attempt in range(ATTEMPTS if len(graphs[0].related) <= PLANAR else 1):
        layout = _layout(graphs, partial(_canvas, aspect=aspect, spare=attempt / ATTEMPTS), attempt, SMALL)
        tried[layout] = layout.tangles(graphs[0])
        if not tried[layout]:
            break
    return min(tried, key=tried.__getitem__)


def lay_out_within(graphs: Sequence[SceneGraph], room: Size) -> Layout | None:
    """One that fits the room, and in which no graph is tangled. None if none was found."""
    canvas = room[0] - 2 * MARGIN, room[1] - 2 * MARGIN
    for attempt in range(ATTEMPTS_IN_ROOM):
        layout = _layout(graphs, lambda *_: canvas, attempt, np.zeros(2))
        if layout.width <= room[0] and layout.height <= room[1] and not any(map(layout.tangles, graphs)):
            return layout
    return None


def _layout(
    graphs: Sequence[SceneGraph], canvas_for: Callable[..., Size], seed: int, small: np.ndarray
) -> Layout:
    nodes, pairs, items = _placed(graphs, canvas_for, seed)
    centres, halves = _spread(items), items[:, [HALF_W, HALF_H]]
    centres *= np.min(small / np.ptp(centres, axis=0).clip(1)).clip(1, 1.25)  # air for a small graph
    centres = centres - (centres - halves).min(axis=0) + MARGIN
    width, height = (centres + halves).max(axis=0) + MARGIN
    labels = dict(zip(pairs, centres[len(nodes) :]))
    return Layout(width, height, dict(zip(nodes, centres)), labels, dict(zip(nodes, 2 * halves)))


def _placed(
    graphs: Sequence[SceneGraph], canvas_for: Callable[..., Size], seed: int, settle: bool = True
) -> tuple[list[int], list[Ends], np.ndarray]:
    """The last graph is fitted into a layout of the others, so that a slider does not shuffle the picture."""
    names = shown_names(graphs)
    nodes, (pairs, items) = list(names), _items(graphs, names)
    canvas, heat = canvas_for(items, len(graphs)), HOT
    homes = _homes(np.array([graphs[0].nodes[node].box for node in nodes])) * canvas
    items[: len(nodes), [HOME_X, HOME_Y]], items[: len(nodes), PULL] = homes, TO_PHOTO
    items[: len(nodes), [X, Y]] = (homes / LATTICE).round() * LATTICE
    if settle and any(graph.edges for graph in graphs[:-1]):
        known, _, earlier = _placed(graphs[:-1], canvas_for, seed, settle=False)
        rows, heat = [nodes.index(node) for node in known], WARM
        items[np.ix_(rows, [X, Y, HOME_X, HOME_Y])] = earlier[: len(known), [X, Y, X, Y]]
        items[rows, PULL] = TO_EARLIER
    return nodes, pairs, _annealed(items.tobytes(), len(items), canvas, heat, seed)


@lru_cache(maxsize=1024)
def _annealed(start: bytes, count: int, canvas: Size, heat: float, seed: int) -> np.ndarray:
    heats, random = (
        np.geomspace(heat, COLD, min(TRIES_PER_ITEM * count, MOST_TRIES)),
        np.random.default_rng(seed),
    )
    return annealing.anneal(np.frombuffer(start).reshape(count, -1), *canvas, heats, random)


def _items(graphs: Sequence[SceneGraph], names: dict[int, str]) -> tuple[list[Ends], np.ndarray]:
    """The pairs that have an arrow, and the rows that `annealing` describes."""
    nodes, everywhere = list(names), 2 ** len(graphs) - 1
    rows = [[0, 0, *style.node_size(names[node]) / 2, everywhere, 0, 0, 0, -1, -1, 0, 0] for node in nodes]
    labels: dict[Ends, np.ndarray] = {}
    for panel, graph in enumerate(graphs):
        for ends, edges in arrows(graph).items():
            aside = -60 if ends[0] == ends[1] else 0
            label = labels.setdefault(ends, np.array([*[0] * SUBJECT, *map(nodes.index, ends), 0.5, aside]))
            label[[HALF_W, HALF_H]] = np.maximum(label[[HALF_W, HALF_H]], style.label_size(edges) / 2)
            label[PANELS] += 2**panel
    pairs = sorted(labels)
    return pairs, np.array([*rows, *(labels[ends] for ends in pairs)], np.float64)


def _canvas(items: np.ndarray, panels: int, aspect: float, spare: float) -> Size:
    """Room for the fullest panel, and a share to `spare`, about `aspect` times as wide as tall."""
    areas = (2 * items[:, HALF_W] + 30) * (2 * items[:, HALF_H] + 30)
    fullest = max(areas[items[:, PANELS].astype(int) >> panel & 1 > 0].sum() for panel in range(panels))
    area = 1.7 * (fullest + areas.sum()) / 2
    width = max((aspect * area) ** 0.5, 300.0 if aspect < 1 else 340.0)
    return (1 + spare) * width, (1 + spare) * max(area / width, 240.0)


def _homes(boxes: np.ndarray) -> np.ndarray:
    """Each box's foot, so that a table comes below what is on it: by rank along each axis, from -0.4 to 0.4."""
    feet = np.column_stack([boxes[:, 0] + boxes[:, 2], boxes[:, 3]])
    ranks = feet.argsort(axis=0, kind="stable").argsort(axis=0)
    return 0.8 * ((ranks + 0.5) / len(boxes) - 0.5)


def _spread(items: np.ndarray) -> np.ndarray:
    """The centres, moved apart as far as it takes to clear any overlap that annealing left."""
    centres, halves, panels = items[:, [X, Y]], items[:, [HALF_W, HALF_H]], items[:, PANELS].astype(int)
    a, b = np.nonzero(np.triu(panels[:, None] & panels, 1))
    needed = (halves[a] + halves[b] + 2) / np.maximum(np.abs(centres[a] - centres[b]), 1)
    return centres * needed.min(axis=1).max(initial=1)
