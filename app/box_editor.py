"""A photo's boxes, to change by dragging on it or by typing in a table."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.editing import confident, revised
from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import Sight
from sgg_core.models.card import ModelCard

from . import drawings

CORNERS = ["x1", "y1", "x2", "y2"]
ROOM, TABLE_HEIGHT = (440, 380), 266


@dataclass
class Sheet:
    """One visitor's work on one photo."""

    sight: Sight
    names: tuple[str, ...] = ()  # that a box may have
    found: tuple[Node, ...] = ()
    nodes: tuple[Node, ...] = ()
    problem: Exception | None = None  # why nothing could be detected
    key: str = field(default_factory=lambda: uuid4().hex)

    def start(self, names: tuple[str, ...], found: tuple[Node, ...]) -> None:
        self.names, self.found, self.nodes = names, found, found

    def enter(self, boxes: list[tuple[str, Any]], threshold: float) -> None:
        known = [(label, box) for label, box in boxes if label in self.names]
        self.nodes = revised(self.nodes, threshold, known, self.sight.photo.size)


def on_photo(sheet: Sheet, drawing: Drawing, threshold: float, card: ModelCard) -> None:
    key = f"canvas-{sheet.key}"

    def take() -> None:
        boxes = [(item["label"], item["box"]) for item in st.session_state[key]["edit"]["boxes"]]
        sheet.enter([(label or _first_guess(sheet, card, box), box) for label, box in boxes], threshold)

    nodes = enumerate(drawing.graph.nodes)
    data = {
        "svg": drawing.photo_svg(drawings.theme(), ROOM),
        "size": sheet.sight.photo.size,
        "boxes": [
            {"label": node.label, "box": node.box, "drawn": row in drawing.names} for row, node in nodes
        ],
        "names": sorted(sheet.names),
    }
    canvas = st.components.v2.component("box_editor", js=Path(__file__).with_suffix(".js").read_text("utf-8"))
    canvas(key=key, data=data, on_edit_change=take)
    if sheet.nodes != sheet.found:
        st.button(
            "Undo all edits",
            type="tertiary",
            icon=":material/undo:",
            on_click=sheet.start,
            args=[sheet.names, sheet.found],
        )


def as_table(sheet: Sheet, threshold: float) -> None:
    nodes, (width, height) = confident(sheet.nodes, threshold), sheet.sight.photo.size
    frame = pd.DataFrame(
        [(node.label, *node.box, node.score) for node in nodes], columns=["label", *CORNERS, "score"]
    )
    frame = frame.astype({"label": str} | dict.fromkeys([*CORNERS, "score"], float))
    middle = dict(zip(CORNERS, [width // 4, height // 4, 3 * width // 4, 3 * height // 4]))
    config = st.column_config
    columns = {
        name: config.NumberColumn(format="%.0f", default=value, required=True)
        for name, value in middle.items()
    }
    columns["label"] = config.SelectboxColumn(options=sorted(sheet.names), required=True)
    columns["score"] = config.NumberColumn(format="%.2f", disabled=True)
    # The table remembers edits by row, so it starts afresh whenever the boxes change.
    key = f"boxes-{sheet.key}-{hash(nodes)}"
    edited = st.data_editor(
        frame, column_config=columns, num_rows="dynamic", hide_index=True, height=TABLE_HEIGHT, key=key
    )
    sheet.enter(list(zip(edited["label"], edited[CORNERS].to_numpy())), threshold)
    if confident(sheet.nodes, threshold) != nodes:
        st.rerun()


def _first_guess(sheet: Sheet, card: ModelCard, box: list[float]) -> str:
    return sheet.names[card.object_counts.argmax()] if sheet.problem else sheet.sight.name_of(card, box)
