from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import streamlit as st

from sgg_core.catalog.imports import unannotated_names
from sgg_core.catalog.uploads import unpacked
from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError
from sgg_core.graphs.drawing import MOST_DRAWN
from sgg_core.graphs.predicted import PredictedGraphs
from sgg_core.graphs.summary import RELATIONS, GraphOptions
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.photo import BadPhoto, Photo, read_photo

from ..state import album, choices, navigation, session
from ..state.album import Album, EditedPhoto
from ..state.selection import Selection
from ..widgets import box_editor, controls, graph_view, ui

_ADJUSTMENT = "own-adjustment"  # the uploaded file, which the uploader would forget on another page


def show(selection: Selection) -> None:
    ui.header(
        "Your model's graphs",
        "What your own model predicted for each photo, in its own order. It needs no ground truth, "
        "and the sidebar does not apply.",
    )
    runs = {name: RunSpec(predictions=name) for name in unannotated_names()} | choices.imported()
    asked = selection.view.choice("run")
    if asked and asked not in runs:
        st.warning(f"The predictions {ui.plain(asked[:80])} are no longer here.")
    if not runs:
        st.info("Import your model's predictions first. They need no annotations.")
        navigation.link("data", "Import predictions →")
        return
    photos = album.of_this_tab()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        spec = runs[controls.select("Predictions", "run", list(runs), width=220)]
        graphs = PredictedGraphs.open(spec)
        image = _choose_image(selection, graphs.predictions)
        relations = controls.slider("Relations", "relations", 1, MOST_DRAWN, RELATIONS, width=200)
    main = st.container()
    left, right = st.columns(2, gap="medium")
    with left:
        ui.section("Photos", "Each is matched by its file name. They are held in memory and never saved.")
        box_editor.uploader(photos, lambda added: _open_first(graphs.predictions, photos, added))
        box_editor.refusals(photos)
    with right:
        ui.section(
            "Adjustment", "The file that Tune downloads, or `sgg-lens export --format adjustment` writes."
        )
        graphs = _adjusted(graphs)
    with main:
        uploaded = _uploads(graphs.predictions, photos.uploads.values()).get(image)
        photo = uploaded or _stored_photo(graphs.predictions, image)
        drawing = graphs.drawing(image, photo, GraphOptions(relations))
        graph_view.show(drawing)
        if photo is None:
            st.caption("This photo is not here, so its boxes stand on a blank. Add it below.")
        graph_view.downloads(drawing, Path(graphs.predictions.file_names[image]).stem)
    graph_view.ranked_triplets(drawing)
    for note in graphs.predictions.provenance.notes:
        st.caption(ui.plain(note))


def _choose_image(selection: Selection, predictions: Predictions) -> int:
    names, asked, image = predictions.file_names, selection.view.choice("image"), 0
    try:
        if asked:
            image = int((names == asked).argmax()) if asked in names else predictions.position(asked)
    except InputError:
        st.toast(f"These predictions have no image {ui.plain(str(asked)[:80])}, so this is their first.")
    graph_view.image_picker(names, image, "Its file name", lambda name: session.choose(image=name))
    return image


def _uploads(predictions: Predictions, works: Iterable[EditedPhoto]) -> dict[int, Photo]:
    """By the image that each belongs to."""
    found = {}
    for work in works:
        with suppress(InputError):
            found[predictions.position(work.analysis.photo.name)] = work.analysis.photo
    return found


def _open_first(predictions: Predictions, photos: Album, added: list[EditedPhoto]) -> None:
    if images := list(_uploads(predictions, added)):
        session.choose(image=predictions.file_names[images[0]])
    else:
        photos.refusals.append(InputError(f"No image in {predictions.name} has one of these photos' names."))


def _stored_photo(predictions: Predictions, image: int) -> Photo | None:
    try:
        return read_photo(path) if (path := predictions.photo(image)) else None
    except BadPhoto as problem:
        ui.error(problem)
        return None


def _adjusted(graphs: PredictedGraphs) -> PredictedGraphs:
    if (file := st.session_state.get(_ADJUSTMENT)) is None:
        st.file_uploader(
            "An exported adjustment",
            "json",
            max_upload_size=10,
            key="adjustment-upload",
            on_change=lambda: st.session_state.update({_ADJUSTMENT: st.session_state["adjustment-upload"]}),
            label_visibility="collapsed",
        )
        return graphs
    st.button(f"Remove {ui.plain(file.name)}", on_click=st.session_state.pop, args=[_ADJUSTMENT])
    try:
        with unpacked([file]) as path:
            return graphs.adjusted(path)
    except InputError as problem:
        ui.error(problem)
        return graphs
