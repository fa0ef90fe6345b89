"""A photo's boxes, to change by dragging on it or by typing in a table."""

from pathlib import Path

import pandas as pd
import streamlit as st

from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.editing import Sheet, confident
from sgg_core.models.card import ModelCard

CORNERS = ["x1", "y1", "x2", "y2"]
ROOM, TABLE_HEIGHT = (440, 380), 266


def on_photo(sheet: Sheet, drawing: Drawing, threshold: float, card: ModelCard) -> None:
    key = f"canvas-{sheet.key}"

    def take() -> None:
        boxes = [(item["label"], item["box"]) for item in st.session_state[key]["edit"]["boxes"]]
        sheet.enter([(label or sheet.first_guess(card, box), box) for label, box in boxes], threshold)

    nodes = enumerate(drawing.graph.nodes)
    data = {
        "svg": drawing.photo_svg(ROOM),
        "size": sheet.sight.photo.size,
        "boxes": [
            {"label": node.label, "box": node.box, "drawn": row in drawing.names} for row, node in nodes
        ],
        "names": sorted(sheet.names),
    }
    canvas = st.components.v2.component("box_editor", js=Path(__file__).with_suffix(".js").read_text("utf-8"))
    canvas(key=key, data=data, on_edit_change=take)
    if sheet.edited:
        st.button("Undo all edits", type="tertiary", icon=":material/undo:", on_click=sheet.undo)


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
