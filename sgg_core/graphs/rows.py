"""The qualitative figure of a paper: a row for each image, at the size at which it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.analysis.comparison import Comparison
from sgg_core.errors import InputError
from sgg_core.graphs import files
from sgg_core.graphs.browsing import ROW_PAIRS, suggest_images
from sgg_core.graphs.drawing import Drawing, heading
from sgg_core.graphs.render import style, svg
from sgg_core.graphs.render.graph_panel import draw_graph, key_entries
from sgg_core.graphs.render.photo_panel import draw_photo
from sgg_core.graphs.render.style import Theme
from sgg_core.graphs.render.svg import Piece
from sgg_core.graphs.scene import ROW_ROOM, SceneView, position_of
from sgg_core.runs import remarks

SMALLEST_PRINT = 6.5  # points
WIDTH = round(72 * files.PAGE_WIDTH * style.SMALL_TEXT / SMALLEST_PRINT)
GAP, MARGIN = 12, 2
PHOTO_WIDTH = WIDTH - 2 * MARGIN - 3 * (ROW_ROOM[0] + GAP)
PHOTO_PIXELS = 640  # over 300 to the inch
PAGE_ROWS, MOST_ROWS = 4, 12


@dataclass(frozen=True, eq=False)
class Rows:
    """A figure as wide as a page, as `graph_images` gives it. A notebook shows it."""

    comparison: Comparison
    drawings: dict[str, Drawing]  # by the image's id
    legend: tuple[str, ...] = ()

    @property
    def images(self) -> list[str]:
        return list(self.drawings)

    def svg(self, theme: str = "light") -> str:
        colours, after = style.theme_named(theme), self.comparison.after
        truth, *sides = self.drawings[self.images[0]].panels
        titles = [(name, "") for name in self.legend] or [(side.title, side.subtitle) for side in sides]
        counted = f"Hits at k = {after.k}" + " without the graph constraint" * (not after.graph_constraint)
        about = "; ".join(filter(None, [counted, remarks.briefly(after.provenance)]))
        columns = [("Image", "", PHOTO_WIDTH), (truth.title, "", ROW_ROOM[0])]
        columns += [(*title, ROW_ROOM[0]) for title in titles]
        rule = svg.rule(WIDTH - 2 * MARGIN, 0, colours.line)
        pieces = [svg.grid([heading(*column, colours) for column in columns], len(columns), GAP), rule]
        for drawing in self.drawings.values():
            pieces += [self._row(drawing, colours), rule]
        key = key_entries([graph for drawing in self.drawings.values() for graph in drawing.graphs], colours)
        key.append(svg.paragraph(about, rule.width, style.SMALL_TEXT, colours.line))
        figure = svg.grid([*pieces, svg.flow(key, rule.width, GAP)], 1, GAP / 3)
        return svg.document(figure, colours.paper, MARGIN, files.PAGE_WIDTH)

    def export(self, kind: str, theme: str = "light") -> bytes:
        """The content of a "pdf", "svg" or "png" file."""
        return files.to_picture(self.svg(theme), kind)

    def save(self, path: str | Path, theme: str = "light") -> None:
        """Write a .pdf, .svg or .png file. `theme` is "light" or "dark".

        Raises `InputError` for another ending or theme, and for a file that is read-only or one of the inputs.
        """
        sources = [file for drawing in self.drawings.values() for file in drawing.sources]
        files.save(path, lambda kind: self.export(kind, theme), sources, files.PICTURES)

    def _repr_svg_(self) -> str:
        return self.svg()

    def _row(self, drawing: Drawing, colours: Theme) -> Piece:
        """Only names too long for a column are drawn smaller."""
        width, height = ROW_ROOM
        note = svg.paragraph(drawing.panels[0].subtitle, PHOTO_WIDTH, style.SMALL_TEXT, colours.line)
        room = PHOTO_WIDTH, height - note.height - MARGIN
        photo = draw_photo(drawing.graphs[0], drawing.tags, drawing.picture, room).within(*room)
        cells = [svg.grid([photo, note], 1, MARGIN).centred(PHOTO_WIDTH, 0)]
        for graph in drawing.graphs:
            if graph.edges:
                cells.append(draw_graph(graph, drawing.tags, drawing.layout, colours).within(width, height))
            else:
                cells.append(svg.paragraph(graph.shortfall, width, style.SMALL_TEXT, colours.line))
        tallest = max(cell.height for cell in cells)
        cells = [cell.centred(width if column else 0, tallest) for column, cell in enumerate(cells)]
        row, lefts = svg.grid(cells, len(cells), GAP), PHOTO_WIDTH + GAP / 2 + (width + GAP) * np.arange(3)
        dividers = (svg.rule(0, tallest, colours.line).at(left, 0) for left in lefts)
        return replace(row, markup=row.markup + "".join(dividers))


def graph_images(
    comparison: Comparison,
    images: Sequence[str | int] | None = None,
    *,
    legend: Sequence[str] = (),
    pairs: int = ROW_PAIRS,
    download: bool = True,
) -> Rows:
    """A paper's qualitative figure: each image's photo and ground truth, and the `comparison`'s before and after.

    `images` are ids, by default those of `suggest_images`. `legend` gives two titles in place of Before and
    After. A row draws at most `pairs` annotated pairs, and fewer if they would not be legible; changed ones come
    first. Unless `download` is false, a photo of the standard VG150 that is not on disk is fetched.

    Raises `InputError` for an id that was not scored or has no true triplet, and for more than 12 images.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> figure = graph_images(Comparison(run.evaluate(), run.evaluate("prior")))
    >>> figure.save("rows.pdf")
    >>> len(figure.images)
    3
    """
    if isinstance(images, str | int):
        images = [images]
    ids = list(dict.fromkeys(map(str, suggest_images(comparison) if images is None else images)))
    check_rows(len(ids))
    if isinstance(legend, str) or len(legend) not in (0, 2):
        raise InputError(f"The legend needs two names, for before and after, not {legend!r}.")
    if pairs < 1:
        raise InputError(f"A row needs at least one pair, not {pairs}.")
    drawings = {}
    for view in [SceneView(comparison, position_of(comparison, image)) for image in ids]:
        photo = view.photo(download)
        row = view.row(view.picture(photo, PHOTO_PIXELS), pairs=pairs)
        drawings[view.image_id] = replace(row, sources=(*row.sources, *filter(None, [photo])))
    return Rows(comparison, drawings, tuple(legend))


def check_rows(count: int) -> None:
    if not 1 <= count <= MOST_ROWS:
        raise InputError(
            f"A figure holds 1 to {MOST_ROWS} images, not {count}. A page has room for {PAGE_ROWS}."
        )
