"""A drawing on a page, with the buttons that save it and the controls that choose its image."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

import numpy as np
import streamlit as st

from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.files import MEDIA_TYPES, PICTURES
from sgg_core.graphs.render.style import ADAPTIVE
from sgg_core.graphs.rows import Rows

from ..state import session
from . import controls, ui

_BUTTONS = {
    "pdf": ("PDF", "The whole figure on white, as wide as a page, for LaTeX."),
    "svg": ("SVG", "The whole figure on white, with text that can be edited."),
    "png": ("PNG", "The whole figure on white, sharp enough to print."),
    "json": ("JSON", "The objects and their boxes, and the relations of each graph."),
    "graphml": ("GraphML", "The last graph, for Gephi, yEd or networkx."),
}
_COLOURS = replace(ADAPTIVE, paper="var(--st-background-color)")
_PHOTO_ROOM, _ROW_PHOTO_ROOM = (420, 380), (250, 290)
_SMALLEST = 0.7  # of its full size. A graph that does not fit then is scrolled, so that it can still be read
_SCRIPT = """export default ({ data, parentElement }) => {
  parentElement.querySelector(".drawing").innerHTML = data.html;
}"""
_STYLE = """
.panels { --column: 260px; --room: 100%; display: grid; gap: .75rem 1.25rem;
          grid-template-columns: repeat(auto-fit, minmax(min(100%, var(--column)), 1fr)) }
.panels.four { --column: max(var(--least), 260px, 40%) }
.drawing { container-type: inline-size }
.panels.row { --column: 260px; column-gap: .75rem }
@container (min-width: 420px) { .panels.row { grid-template-columns: 1fr 1fr } }
@container (min-width: 760px) { .panels.row { grid-template-columns: repeat(4, 1fr) } }
.row small { display: block; white-space: pre-line }
.row .photo { align-self: center }
.row .photo svg { max-height: 290px }
.panels.with-photo { --column: max(var(--least), 260px) }
@media (min-width: 640px) { .panels.alone { --room: min(100%, (100vh - 290px) * var(--aspect)) } }
figure { margin: 0; display: grid; grid-row: span 2; grid-template-rows: subgrid; gap: .25rem; min-width: 0 }
figcaption { border-bottom: 1px solid var(--st-border-color); padding-bottom: .2rem; line-height: 1.25 }
small, p { opacity: .7; font-size: .8rem }
.graph { overflow-x: auto; display: flex }
.graph svg { flex: none; margin: auto; height: auto; width: clamp(var(--least), var(--room), var(--full)) }
.photo { grid-row: 2 }
.photo svg { display: block; width: 100%; height: auto; max-height: 420px }
.key { display: flex; flex-wrap: wrap; gap: .1rem 1rem; margin-top: .4rem }
.key svg { max-width: 100%; height: auto }
"""


def show(drawing: Drawing, photo: bool = True, row: bool = False) -> None:
    """The panels stand side by side where they fit, and one under another where they do not."""
    width, height, panels = drawing.layout.width, drawing.layout.height, list(drawing.panels)
    kind = "alone" if not photo else "row" if row else "four" if len(panels) == 3 else "with-photo"
    caption = ""
    if row:  # what is said of the image stands over its photo
        caption, panels[0] = _caption("Objects", panels[0].subtitle), replace(panels[0], subtitle="")
    figures = [_figure(drawing, panel) for panel in panels]
    if photo:
        picture = drawing.photo_svg(_ROW_PHOTO_ROOM if row else _PHOTO_ROOM)
        figures.insert(0, f"<figure>{caption}<div class=photo>{picture}</div></figure>")
    sizes = (
        f"--least: {_SMALLEST * width:.0f}px; --full: {width:.0f}px; --aspect: {width / (height or 1):.3f}"
    )
    html = (
        f"<div class='panels {kind}' style='{sizes}'>{''.join(figures)}</div>"
        f"<div class=key>{''.join(drawing.key_svgs(_COLOURS))}</div>"
    )
    view = st.components.v2.component("drawing", html="<div class=drawing></div>", css=_STYLE, js=_SCRIPT)
    view(key="drawing", data={"html": html})


def downloads(drawing: Drawing, name: str, picture: Rows | None = None) -> None:
    """A `picture` stands in for the drawing in the files that are pictures."""
    stem = re.sub(r"[^\w-]+", "-", name)[:80]
    with st.container(horizontal=True, width="content"):
        for kind in _BUTTONS:
            download(picture if picture and kind in PICTURES else drawing, kind, f"{stem}-graph", "drawing")


def download(figure: Drawing | Rows, kind: str, stem: str, key: str) -> None:
    (label, purpose), make = _BUTTONS[kind], partial(figure.export, kind)
    ui.download(label, make, f"{stem}.{kind}", MEDIA_TYPES[kind], help=purpose, key=f"{key}-{kind}")


def ranked_triplets(drawing: Drawing) -> None:
    if drawing.graph.edges:
        ui.section("Ranked triplets")
        ui.table(drawing.to_frame(), score=st.column_config.NumberColumn(format="%.2g"))


def image_picker(
    names: np.ndarray, place: int, label: str, go: Callable[[str], None], help: str = ""
) -> None:
    """Choose an image by its number, or by its name."""
    session.shown(image=names[place])
    by_number = controls.bound_field("image-number", place + 1, lambda number: go(names[number - 1]))
    st.number_input(f"Image, of {len(names):,}", 1, len(names), help=help, width=150, **by_number)
    by_name = controls.bound_field("image-name", str(names[place]), lambda name: go(name.strip()))
    st.text_input(label, width=190, **by_name)


def _figure(drawing: Drawing, panel: Panel) -> str:
    graph = drawing.graph_svg(panel, _COLOURS) if panel.graph.edges else f"<p>{panel.graph.shortfall}</p>"
    return f"<figure>{_caption(panel.title, panel.subtitle)}<div class=graph>{graph}</div></figure>"


def _caption(title: str, subtitle: str) -> str:
    return f"<figcaption><b>{escape(title)}</b> <small>{escape(subtitle)}</small></figcaption>"
