"""A scene graph as nodes and labelled arrows, and the key to its marks."""

from collections.abc import Sequence

import numpy as np

from sgg_core.graphs.graph import Edge, SceneGraph
from sgg_core.graphs.render import style, svg
from sgg_core.graphs.render.arrows import HEAD_LENGTH, HEAD_WIDTH
from sgg_core.graphs.render.layout import Layout, arrows
from sgg_core.graphs.render.style import Tag, Theme
from sgg_core.graphs.render.svg import Piece, element

_KEY = [
    (Edge(0, "hit or right", 0, verdict="right"), ""),
    (Edge(0, "missed or wrong", 0, verdict="wrong"), ""),
    (Edge(0, "plausible", 0, verdict="plausible"), "not annotated, but common in training (a heuristic)"),
    (Edge(0, "changed", 0, change="changed"), "the pair had another predicate"),
    (Edge(0, "new", 0, change="new"), "the pair moved up"),
    (Edge(0, "doubtful", 0, doubtful=True), "the model itself finds it unlikely"),
]


def draw_graph(graph: SceneGraph, tags: dict[int, Tag], layout: Layout, theme: Theme) -> Piece:
    lines, labels = list[str](), list[str]()
    for ends, edges in arrows(graph).items():
        centre, curve = layout.labels[ends], layout.curve(ends)
        lines.insert(0 if any(edge.focus for edge in edges) else len(lines), _arrow(curve, edges, theme))
        for line, edge in enumerate(edges):
            drop = (line - (len(edges) - 1) / 2) * style.LINE_HEIGHT
            labels.append(_predicate(edge, centre[0], centre[1] + drop, theme))
    nodes = [
        node_tag(tags[node], layout.nodes[node], layout.sizes[node], style.NODE_TEXT, 7)
        for node in sorted(graph.related)
    ]
    return Piece(layout.width, layout.height, "\n".join([*lines, *labels, *nodes]))


def node_tag(
    tag: Tag, centre: np.ndarray, size: np.ndarray, text_size: float, radius: float, **attributes: object
) -> str:
    (x, y), (width, height) = centre, size
    plate = svg.box(x, y, width, height, rx=radius, fill=tag.colour)
    return element("g", plate + svg.text(tag.name, x, y, text_size, style.NODE_INK, bold=True), **attributes)


def key_entries(graphs: Sequence[SceneGraph], theme: Theme) -> list[Piece]:
    """What each mark in the graphs means."""
    marks, entries = {mark for graph in graphs for edge in graph.edges for mark in _marks(edge)}, []
    for sample, meaning in _KEY:
        if _marks(sample) & marks:
            lead, y = style.line_width(sample), style.LINE_HEIGHT / 2
            words = svg.text(meaning, lead + 5, y, style.SMALL_TEXT, theme.line, anchor="start")
            width = lead + 5 + style.text_width(meaning, style.SMALL_TEXT)
            entries.append(Piece(width, style.LINE_HEIGHT, _predicate(sample, lead / 2, y, theme) + words))
    return entries


def _marks(edge: Edge) -> set[str]:
    return {style.MARKS.get(edge.verdict, ""), edge.change, "doubtful" if edge.doubtful else ""} - {""}


def _arrow(curve: np.ndarray, edges: list[Edge], theme: Theme) -> str:
    lead = min(edges, key=lambda edge: ["", *style.MARKS].index(edge.verdict))
    changed = any(edge.change for edge in edges)
    colour = theme.colour_of(lead.verdict, theme.accent if changed else theme.line)
    tip = curve[-1]
    direction = (tip - curve[-2]) / max(np.hypot(*(tip - curve[-2])), 1e-9)
    base, across = tip - HEAD_LENGTH * direction, direction[::-1] * [-1, 1] * HEAD_WIDTH / 2
    path = "M{} Q{} {} Q{} {}".format(*map(_point, [*curve[:-1], base + direction]))
    glow = element("path", d=path, stroke=theme.glow, stroke_width=11) if any(e.focus for e in edges) else ""
    thickness = 2 if changed or lead.verdict in ("hit", "right") else 1.5
    doubtful = all(edge.doubtful for edge in edges)
    dashes = "3 5" if doubtful else style.DASHES.get(lead.verdict)
    shaft = element("path", d=path, stroke=colour, stroke_width=thickness, stroke_dasharray=dashes)
    head = element("polygon", points=" ".join(map(_point, [tip, base + across, base - across])), fill=colour)
    return element(
        "g", glow + shaft + head, fill="none", stroke_linecap="round", opacity=0.65 if doubtful else None
    )


def _predicate(edge: Edge, x: float, y: float, theme: Theme) -> str:
    """A changed predicate is on a filled pill, and a new one in an outlined pill."""
    colour = theme.colour_of(
        edge.verdict, theme.accent if edge.change else theme.line if edge.doubtful else theme.ink
    )
    fill, ink = theme.glow if edge.focus else theme.paper, colour
    if edge.change == "changed":
        fill, ink = colour, theme.paper
    width, outline = style.line_width(edge), colour if edge.change else None
    markup = svg.box(x, y, width, style.LINE_HEIGHT - 2, rx=9, fill=fill, stroke=outline)
    if edge.verdict:
        left = x - style.text_width(style.wording(edge), style.EDGE_TEXT, bool(edge.change)) / 2 - 2
        look = {"stroke": ink, "stroke_width": 1.7, "stroke_linecap": "round", "stroke_linejoin": "round"}
        markup += element("path", d=f"M{left:.1f} {y:.1f}{style.MARKS[edge.verdict]}", fill="none", **look)
        x += style.MARK_WIDTH / 2
    return element("g", markup + svg.text(style.wording(edge), x, y, style.EDGE_TEXT, ink, bool(edge.change)))


def _point(point: np.ndarray) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"
