"""A photo and its graphs as one figure, and the files that it is saved as."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from sgg_core.errors import InputError
from sgg_core.graphs import files
from sgg_core.graphs.graph import Edge, SceneGraph, shown_names
from sgg_core.graphs.render import style, svg
from sgg_core.graphs.render.graph_panel import draw_graph, key_entries
from sgg_core.graphs.render.layout import Layout, lay_out
from sgg_core.graphs.render.photo_panel import draw_photo
from sgg_core.graphs.render.style import Tag, Theme
from sgg_core.graphs.render.svg import Piece
from sgg_core.support.lazy import cached_property

if TYPE_CHECKING:
    import pandas as pd

GAP, MARGIN, HEADING = 30, 12, 46
NARROW, WIDE, MIN_HEIGHT = 260, 410, 290  # the least for a panel: in a row of three, and of two
MOST_DRAWN = 50  # relations in one panel. JSON and GraphML hold any number


@dataclass(frozen=True)
class Panel:
    title: str
    graph: SceneGraph
    subtitle: str = ""


def panels_of(graphs: Sequence[SceneGraph], subtitles: Sequence[str]) -> tuple[Panel, ...]:
    """One graph alone, or two as before and after, with the changes marked."""
    if len(graphs) == 1:
        return (Panel("Scene graph", graphs[0], subtitles[0]),)
    before, after = graphs
    return Panel("Before", before, subtitles[0]), Panel("After", after.marked_against(before), subtitles[1])


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """A photo and its scene graphs, as `graph_photo`, `graph_predictions` and `SceneView.drawing` give them.

    A notebook shows it as a figure, and `print` as text. The graphs of its `panels` hold the same nodes, and
    are drawn with the same positions. Without a `picture`, the boxes stand on a blank.

    >>> from sgg_core import Node
    >>> nodes = Node("cup", (40, 10, 60, 40)), Node("table", (0, 35, 99, 79))
    >>> drawing = Drawing((Panel("Mine", SceneGraph(100, 80, nodes, (Edge(0, "on", 1, 0.9),))),))
    >>> drawing.to_frame()
      subject predicate object  score
    0     cup        on  table    0.9
    """

    panels: tuple[Panel, ...]
    picture: Image.Image | None = None
    sources: tuple[Path, ...] = ()  # the user's files that it was made from, which saving must not replace
    # From an editor, a lasting number for each node. Then no colour or name depends on what else is related.
    numbers: tuple[int, ...] | None = None
    aspect: float = 1.1  # of a graph: its width over its height, roughly
    unchecked: bool = False  # a photo's graph that was not checked in the picture
    placed: Layout | None = None  # of a row, which was fitted to its room

    @property
    def graphs(self) -> list[SceneGraph]:
        return [panel.graph for panel in self.panels]

    @property
    def graph(self) -> SceneGraph:
        """The last one: after debiasing."""
        return self.panels[-1].graph

    @cached_property
    def names(self) -> dict[int, str]:
        return shown_names(self._named)

    @cached_property
    def tags(self) -> dict[int, Tag]:
        """The first graph's nodes take the first colours, so that a slider does not change theirs."""
        if self.numbers is not None:
            return style.tags(self.names, dict(enumerate(self.numbers)))
        first = self.graphs[0].related
        order = sorted(self.names, key=lambda node: node not in first)
        return style.tags(self.names, {node: number for number, node in enumerate(order)})

    @cached_property
    def layout(self) -> Layout:
        check_drawable(max(len(graph.edges) for graph in self.graphs))
        return self.placed or lay_out(self._named, self.aspect)

    @cached_property
    def _named(self) -> list[SceneGraph]:
        if self.numbers is None:
            return self.graphs
        names = shown_names([replace(self.graph, edges=())])
        nodes = tuple(replace(node, label=name) for node, name in zip(self.graph.nodes, names.values()))
        return [replace(graph, nodes=nodes) for graph in self.graphs]

    def svg(self, theme: str = "light") -> str:
        """The photo and the graphs in one row, or two by two where there are three graphs."""
        colours, stacked = style.theme_named(theme), len(self.panels) == 3
        titles = [style.text_width(panel.title, style.TITLE_TEXT, bold=True) for panel in self.panels]
        subtitles = [style.text_width(panel.subtitle, style.SMALL_TEXT) for panel in self.panels]
        width = max(self.layout.width, WIDE if stacked else NARROW, *titles, *subtitles)
        height = HEADING + max(self.layout.height, MIN_HEIGHT)
        photo = draw_photo(
            self.graphs[0], self.tags, self.picture, (width if stacked else 1.25 * height, height)
        )
        pieces = [
            photo.centred(0, height),
            *(self._graph(panel, colours, width, height) for panel in self.panels),
        ]
        figure = svg.grid(pieces, 2 if stacked else len(pieces), GAP)
        if key := key_entries(self.graphs, colours):
            figure = svg.grid([figure, svg.flow(key, figure.width, 18)], 1, GAP / 2)
        return svg.document(figure, colours.paper, MARGIN)

    def photo_svg(self, room: tuple[float, float]) -> str:
        """The photo and its boxes alone, for a page to arrange."""
        return svg.document(draw_photo(self.graphs[0], self.tags, self.picture, room), None)

    def graph_svg(self, panel: Panel, colours: Theme) -> str:
        return svg.document(draw_graph(panel.graph, self.tags, self.layout, colours), None)

    def key_svgs(self, colours: Theme) -> list[str]:
        return [svg.document(entry, None, 1) for entry in key_entries(self.graphs, colours)]

    def to_frame(self) -> "pd.DataFrame":
        """The last graph's triplets, best first, and how each differs from the graph before."""
        import pandas as pd

        names, edges = self.names, self.graph.edges
        rows = [(names[e.subject], e.predicate, names[e.object], e.score, self._change(e)) for e in edges]
        frame = pd.DataFrame(rows, columns=["subject", "predicate", "object", "score", "change"])
        if any(doubtful := [edge.doubtful for edge in edges]):
            frame["doubtful"] = doubtful
        return frame if len(self.panels) > 1 else frame.drop(columns="change")

    def export(self, kind: str, theme: str = "light") -> bytes:
        """The content of a file of one of the kinds in MEDIA_TYPES."""
        if kind == "json":
            return files.to_json({panel.title.split()[-1].lower(): panel.graph for panel in self.panels})
        if kind == "graphml":
            return files.to_graphml(self.graph)
        return files.to_picture(self.svg(theme), kind)

    def save(self, path: str | Path, theme: str = "light") -> None:
        """Write a .pdf, .svg, .png, .json or .graphml file. A picture's `theme` is "light" or "dark".

        Raises `InputError` for another ending or theme, for a picture of more than 50 relations, and for a
        file that is read-only or that the drawing was made from.
        """
        files.save(path, lambda kind: self.export(kind, theme), self.sources)

    def _repr_svg_(self) -> str | None:
        return self.svg() if len(self.graph.edges) <= MOST_DRAWN else None

    def __repr__(self) -> str:
        lines, names = [], self.names
        for panel in self.panels:
            lines.append(f"{panel.title} ({panel.subtitle})")
            triplets = [f"{names[e.subject]} {style.wording(e)} {names[e.object]}" for e in panel.graph.edges]
            lines += [f"  {words}" for words in triplets or [panel.graph.shortfall]]
        return "\n".join(lines)

    def _change(self, edge: Edge) -> str:
        if edge.change != "changed":
            return edge.change
        earlier = {old.ends: old.predicate for old in self.graphs[-2].edges}
        return f"was {earlier[edge.ends]}" if edge.ends in earlier else f"was ← {earlier[edge.ends[::-1]]}"

    def _graph(self, panel: Panel, colours: Theme, width: float, height: float) -> Piece:
        """Under its heading, with only the nodes that it relates."""
        body = (
            draw_graph(panel.graph, self.tags, self.layout, colours)
            .centred(width, height - HEADING)
            .at(0, HEADING)
        )
        if shortfall := panel.graph.shortfall:
            body = svg.text(shortfall, width / 2, (HEADING + height) / 2, style.NODE_TEXT, colours.line)
        above = heading(panel.title, svg.printable(panel.subtitle), math.inf, colours).markup
        return Piece(
            width, height, "\n".join([above, svg.rule(width, 0, colours.line).at(0, HEADING - 8), body])
        )


def heading(title: str, subtitle: str, width: float, colours: Theme) -> Piece:
    above = svg.paragraph(title, width, style.TITLE_TEXT, colours.ink, bold=True)
    below = svg.paragraph(subtitle, width, style.SMALL_TEXT, colours.line)
    return Piece(width, above.height + below.height, above.markup + below.at(0, above.height))


def check_drawable(relations: int) -> None:
    if relations > MOST_DRAWN:
        raise InputError(
            f"A picture holds at most {MOST_DRAWN} relations, not {relations}. "
            "Ask for fewer, or write a .json or .graphml file, which holds any number."
        )
