"""A photo and its graphs as one figure."""

from dataclasses import dataclass
from functools import cached_property

import resvg_py
from PIL import Image

from sgg_core.graphs import style, svg
from sgg_core.graphs.graph import SceneGraph
from sgg_core.graphs.graph_panel import draw_graph, draw_key
from sgg_core.graphs.layout import Layout, lay_out
from sgg_core.graphs.photo_panel import draw_photo
from sgg_core.graphs.style import THEMES, Theme
from sgg_core.graphs.svg import Piece

GAP, MARGIN, HEADING = 30, 12, 46
MIN_WIDTH, MIN_HEIGHT = 260, 300
PNG_ZOOM = 3  # 288 dots an inch


@dataclass(frozen=True)
class Panel:
    title: str
    graph: SceneGraph
    subtitle: str = ""


@dataclass(frozen=True, eq=False)
class Drawing:
    """The panels' graphs hold the same nodes, and are drawn with the same positions."""

    panels: tuple[Panel, ...]
    picture: Image.Image | None = None

    @cached_property
    def layout(self) -> Layout:
        return lay_out([panel.graph for panel in self.panels])

    def svg(self, theme: str = "light", photo: bool = True, columns: int | None = None) -> str:
        """By default in one row, or two by two where there are four parts."""
        colours, graphs = THEMES[theme], [panel.graph for panel in self.panels]
        columns = columns or (2 if len(graphs) + photo == 4 else len(graphs) + photo)
        height = max(self.layout.height, MIN_HEIGHT if photo else 60)
        pieces = [self._graph(panel, colours, height) for panel in self.panels]
        if photo:
            # Above a graph, the photo may not widen the column.
            width = max(pieces[0].width, 400) if columns <= len(graphs) else 1.35 * height
            boxes = draw_photo(graphs[0], self.picture, colours, (width, height + HEADING))
            drop = max(height + HEADING - boxes.height, 0) / 2
            pieces.insert(0, Piece(boxes.width, boxes.height + drop, boxes.at(0, drop)))
        figure = svg.grid(pieces, columns, GAP)
        if (key := draw_key(graphs, colours, figure.width)).height:
            figure = svg.grid([figure, key], 1, GAP / 2)
        return svg.document(figure, colours.paper, MARGIN)

    def png(self, theme: str = "light") -> bytes:
        markup = self.svg(theme)
        return resvg_py.svg_to_bytes(
            markup, zoom=PNG_ZOOM, font_files=style.FONT_FILES, sans_serif_family="Liberation Sans"
        )

    def _graph(self, panel: Panel, colours: Theme, height: float) -> Piece:
        """Under its heading. A node shows where it has a relation, or everywhere if it has none at all."""
        related = [{end for edge in other.graph.edges for end in edge.ends} for other in self.panels]
        hidden = set().union(*related) - related[self.panels.index(panel)]
        graph = draw_graph(panel.graph, self.layout, colours, hidden)
        titles = [style.text_width(other.title, style.TITLE_TEXT, bold=True) for other in self.panels]
        subtitles = [style.text_width(other.subtitle, style.SMALL_TEXT) for other in self.panels]
        width = max(graph.width, MIN_WIDTH, *titles, *subtitles)
        markup = [
            svg.text(panel.title, 0, 8, style.TITLE_TEXT, colours.ink, bold=True, anchor="start"),
            svg.text(panel.subtitle, 0, 26, style.SMALL_TEXT, colours.line, anchor="start"),
            svg.element("line", x1=0, y1=37, x2=width, y2=37, stroke=colours.line, stroke_opacity=0.35),
            graph.at((width - graph.width) / 2, HEADING + (height - graph.height) / 2),
        ]
        if len(hidden) == len(panel.graph.nodes):
            markup.append(
                svg.text("No relations", width / 2, HEADING + height / 2, style.NODE_TEXT, colours.line)
            )
        return Piece(width, HEADING + height, "\n".join(markup))
