"""A photo's boxes, to change by dragging on it or by typing in a table. And the uploader that brings photos."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from sgg_core.errors import InputError
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.graph import SceneGraph
from sgg_core.vision.names import everyday_names
from sgg_core.vision.photo import MAX_MEGAPIXELS, SUFFIXES

from ..state.album import Album, EditedPhoto
from . import browser, ui

ROOM, LARGE_ROOM = (360, 380), (860, 560)
MAX_UPLOAD_MB = 500
FIRST_NAME = "person"  # of a new box, where there is no detector to ask
_SCRIPT, _STYLE = browser.source("box_editor.js"), browser.source("box_editor.css")


def uploader(album: Album, on_added: Callable[[list[EditedPhoto]], None]) -> None:
    """It hands its files to the album and starts empty again, since it would forget them on another page."""
    turn = st.session_state.get("upload-turn", 0)

    def take() -> None:
        st.session_state["upload-turn"] = turn + 1
        if added := album.add(st.session_state[f"upload-{turn}"]):
            on_added(added)

    st.file_uploader(
        f"Photos of up to {MAX_MEGAPIXELS} megapixels",
        SUFFIXES,
        accept_multiple_files=True,
        max_upload_size=MAX_UPLOAD_MB,
        key=f"upload-{turn}",
        on_change=take,
        label_visibility="collapsed",
    )


def refusals(album: Album) -> None:
    """Say, once, which files of the last upload could not be taken."""
    while album.refusals:
        ui.error(album.refusals.pop(0))


def show(work: EditedPhoto, threshold: float, large: bool) -> None:
    key, edited, boxes = f"editor-{work.key}", work.edited, work.edited.boxes(threshold)
    status = st.session_state.setdefault(f"{key}-status", {"taken": 0, "problem": ""})

    def take() -> None:
        for edit in st.session_state[key]["edits"] or ():
            if edit["serial"] > status["taken"]:
                status.update(taken=edit["serial"], problem=_apply(work, **edit))

    graph = SceneGraph(*edited.size, tuple(boxes.values()))
    drawing = Drawing((Panel("", graph),), work.analysis.photo.picture, numbers=tuple(boxes))
    data = status | {
        "svg": drawing.photo_svg(LARGE_ROOM if large else ROOM),
        "size": edited.size,
        "large": large,
        "boxes": [
            {"number": number, "node": row, "label": node.label, "box": node.box, **vars(drawing.tags[row])}
            for row, (number, node) in enumerate(boxes.items())
        ],
        "next": edited.next_number,
        "edited": bool(edited.history),
        "names": [*(work.searched or ()), *everyday_names()],
    }
    editor = st.components.v2.component("box_editor", html="<div class=editor></div>", css=_STYLE, js=_SCRIPT)
    editor(key=key, data=data, on_edits_change=take)


def _apply(
    work: EditedPhoto, action: str, number: int = 0, label: str = "", box: Sequence[float] = (), **_: Any
) -> str:
    """Returns why the edit was refused, if it was."""
    edited = work.edited
    try:
        if action == "put":
            edited.put(number, label.strip() or _name_for(work, number, edited.clipped(box)), box)
        elif action == "delete":
            edited.delete(number)
        elif action == "undo":
            edited.undo()
        else:
            edited.restore()
    except InputError as problem:
        return str(problem)
    return ""


def _name_for(work: EditedPhoto, number: int, box: Sequence[float]) -> str:
    if known := work.edited.boxes().get(number):
        return known.label
    return FIRST_NAME if work.problem else work.analysis.name_of(box, work.searched)
