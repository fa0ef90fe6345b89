from functools import lru_cache
from pathlib import Path

import streamlit as st

from sgg_assets import ASSETS
from sgg_core.graphs.editing import Sheet, confident
from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import Sight
from sgg_core.graphs.summary import MOST_RELATIONS, RELATIONS
from sgg_core.models.card import ModelCard
from sgg_core.models.store import find_model
from sgg_core.vision.checkpoint import NoDetector
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import MAX_MEGAPIXELS, SUFFIXES, read_photo
from sgg_core.vision.things import THRESHOLD

from ..access import is_owner
from ..state.selection import Selection
from ..widgets import box_editor, graph_view, ui

SAMPLES = {path.stem: path for path in sorted((ASSETS / "samples").glob("*.jpg"))}
CREDITS = {
    "astronaut": "NASA, public domain",
    "cameraman": "Lav Varshney, CC0",
    "cat": "Stefan van der Walt, CC0",
    "coffee": "Rachel Michetti, CC0",
}
LOWEST_THRESHOLD = 0.05
MAX_UPLOAD_MB = 500


def show(selection: Selection) -> None:
    ui.header(
        "Your photo",
        "Any photo's scene graph before and after debiasing. The sidebar's model, α and method apply.",
    )
    card = _model(selection)
    if (sheet := _choose_photo()) is None:
        _show_samples()
        return
    if not sheet.is_for(card):
        sheet.start(card, _detect(sheet, card))
    if sheet.problem:
        ui.error(sheet.problem)
        st.button("Try the detector again", on_click=sheet.ask_again)

    photo, side = st.columns([5, 6], gap="medium")
    with side:
        threshold, relations = _controls()
    nodes = confident(sheet.nodes, threshold)
    drawing = sheet.sight.compare(card, selection.setting, nodes, relations)
    with photo:
        box_editor.on_photo(sheet, drawing, threshold, card)
    with side:
        triplets, boxes = st.tabs(["Ranked triplets", "Boxes"])
        with triplets:
            if drawing.graph.shortfall:
                st.info(f"{drawing.graph.shortfall} Lower the threshold, or drag on the photo to add a box.")
            else:
                frame = drawing.to_frame()
                height = box_editor.TABLE_HEIGHT if len(frame) > 6 else "auto"
                ui.table(frame, height, score=st.column_config.NumberColumn(format="%.2g"))
        with boxes:
            box_editor.as_table(sheet, threshold)
    if (
        len(drawing.panels) > 1
        and drawing.graph.edges
        and not any(edge.change for edge in drawing.graph.edges)
    ):
        st.caption("This setting changes nothing here. Try another method, or move its slider further.")
    graph_view.show(drawing, photo=False)
    graph_view.downloads(drawing, Path(sheet.sight.photo.name).stem)
    if selection.setting.method.fit:
        st.caption(f"The adjustment was fitted on {ui.plain(card.evidence.source)}.")


def _model(selection: Selection) -> ModelCard:
    source = selection.source
    if source.model and source.alphas:
        return find_model(source.model, source.alpha)
    st.caption("The sidebar's choice cannot score a new photo, so the bundled model does.")
    return find_model(alpha=source.alpha)


def _choose_photo() -> Sheet | None:
    """Uploads live in this visitor's session, in memory, for as long as they stay in the uploader."""
    upload, pick = st.columns([3, 2], gap="medium")
    files = upload.file_uploader(
        "Photos",
        SUFFIXES,
        accept_multiple_files=True,
        max_upload_size=MAX_UPLOAD_MB,
        help=f"Up to {MAX_MEGAPIXELS} megapixels each. They are not saved, and nobody else sees them.",
        key="photos",
    )
    uploads = {file.file_id: file for file in files}
    sheets = st.session_state.get("sheets", {})
    sheets = st.session_state["sheets"] = {key: sheets[key] for key in sheets if key in uploads | SAMPLES}
    key: str | None
    if uploads:
        numbered = {key: f"{number}. {file.name}" for number, (key, file) in enumerate(uploads.items(), 1)}
        key = pick.selectbox("Show", list(uploads), len(uploads) - 1, format_func=numbered.__getitem__)
    else:
        key = pick.pills("Or a sample", list(SAMPLES), key="sample", bind="query-params")
        if key:
            pick.caption(f"Photo: {CREDITS[key]}")
    if key and key not in sheets:
        sight = Sight(read_photo(uploads[key].getvalue(), uploads[key].name)) if uploads else _sample(key)
        sheets[key] = Sheet(sight)
    return sheets.get(key)


@lru_cache
def _sample(name: str) -> Sight:
    return Sight(read_photo(SAMPLES[name], name))


def _show_samples() -> None:
    download = "" if Detector().is_here else " The first one downloads the detector, about 0.6 GB."
    st.info(f"Drop a photo above, or try a sample.{download}")
    for column, (name, path) in zip(st.columns(len(SAMPLES), vertical_alignment="bottom"), SAMPLES.items()):
        column.image(path, CREDITS[name])
        column.button(
            f"Try {name}", on_click=st.session_state.update, args=[{"sample": name}], width="stretch"
        )


def _detect(sheet: Sheet, card: ModelCard) -> tuple[Node, ...]:
    """All that any threshold could show, so that moving it keeps a user's edits."""
    sheet.problem = None
    try:
        if not (is_owner() or sheet.sight.detector.is_here):
            raise NoDetector("The detector is not on this machine, and only its owner can download it.")
        with st.spinner("Finding the objects"):
            return sheet.sight.objects(card, LOWEST_THRESHOLD)
    except NoDetector as problem:
        sheet.problem = NoDetector(f"{problem} Meanwhile, drag on the photo to enter boxes yourself.")
        return ()


def _controls() -> tuple[float, int]:
    left, right = st.columns(2, gap="medium")
    threshold = left.slider(
        "Detection threshold",
        LOWEST_THRESHOLD,
        1.0,
        THRESHOLD,
        0.05,
        key="threshold",
        bind="query-params",
        help="An object shows if it scores this share of the photo's surest one. Boxes that you edit always do.",
    )
    relations = right.slider(
        "Relations",
        1,
        MOST_RELATIONS,
        RELATIONS,
        key="relations",
        bind="query-params",
        help="At most this many: one for any two objects, and few that repeat another.",
    )
    return threshold, relations
