"""A drawing on a page, and the buttons that save it."""

import re
from functools import partial

import streamlit as st

from sgg_core.graphs.drawing import MEDIA_TYPES, Drawing

_BUTTONS = {
    "svg": ("SVG", "The whole figure on white, with text that can be edited."),
    "png": ("PNG", "The whole figure on white, sharp enough to print."),
    "json": ("JSON", "The objects and their boxes, and the relations of each graph."),
    "graphml": ("GraphML", "The last graph, for Gephi, yEd or networkx."),
}


def theme() -> str:
    return st.context.theme.type or "light"


def show(drawing: Drawing, name: str, photo: bool = True) -> None:
    """Each file is made only when its button is clicked."""
    st.image(drawing.svg(theme(), photo))
    stem = re.sub(r"[^\w-]+", "-", name)[:80]
    with st.container(horizontal=True):
        for kind, (label, purpose) in _BUTTONS.items():
            st.download_button(
                label,
                partial(drawing.export, kind),
                f"{stem}-graph.{kind}",
                MEDIA_TYPES[kind],
                help=purpose,
                icon=":material/download:",
                on_click="ignore",
                key=f"drawing-{kind}",
            )
