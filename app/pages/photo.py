from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from sgg_core.debias.setting import UNADJUSTED
from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import PhotoAnalysis, PhotoModel
from sgg_core.graphs.summary import MOST_RELATIONS, RELATIONS, GraphOptions
from sgg_core.models.store import BUNDLED, model_names
from sgg_core.runs.spec import RunSpec
from sgg_core.support import background
from sgg_core.vision.detector import Detector
from sgg_core.vision.names import read_names
from sgg_core.vision.pretrained import NoModel
from sgg_core.vision.things import THRESHOLD

from ..access import is_owner
from ..state import album, session
from ..state.album import SAMPLES, Album, EditedPhoto
from ..state.selection import Selection
from ..state.waiting import result_of, wait_for
from ..widgets import box_editor, controls, graph_view, ui

CREDITS = {
    "astronaut": "NASA, public domain",
    "cameraman": "Lav Varshney, CC0",
    "cat": "Stefan van der Walt, CC0",
    "coffee": "Rachel Michetti, CC0",
}
LOWEST_THRESHOLD = 0.05
_THRESHOLDS, _RELATIONS = (LOWEST_THRESHOLD, 1.0, THRESHOLD, 0.05), (1, MOST_RELATIONS, RELATIONS)
UPRIGHT = 0.66  # the shape of a graph, so that two fit beside the photo
_CHECKING = "Checking the picture"
_HELP = {
    "threshold": "An object shows if its score is this share of the photo's surest one. Edited boxes always show.",
    "relations": "At most this many: one for any two objects, and few that repeat another.",
    "check": "A second model looks at the photo before an edge claims a posture or an action. "
    "It is downloaded on first use (0.8 GB).",
    "parts": "Otherwise relations between separate things come first, and these fill the room that is left.",
    "large": "More room to edit boxes, with the graphs below the photo.",
    "names": "Any names, with commas between them, in place of the everyday ones or your model's own: stove, hot dog",
    "predicates": "Some of the model's predicates, with commas between them: on, holding",
}


def show(selection: Selection) -> None:
    key = selection.view.choice("photo") or ""
    photos = album.of_this_tab(key)
    work = photos.get(key)
    session.shown(photo=key if work else None)
    title, uploading = st.columns([6, 5], vertical_alignment="center")
    with title:
        ui.header("Your photo", "A photo's scene graph, before and after debiasing.")
    with uploading:
        box_editor.uploader(photos, lambda added: session.choose(photo=added[0].key))
    with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
        _choose_photo(photos, key if work else None)
    with st.container():  # always there, so that a message does not make the editor start anew
        box_editor.refusals(photos)
        if key and not work:
            st.warning("The photo in this link is no longer here. Uploads are never saved, so add it again.")
    if work:
        _show_work(selection, work, toolbar)
    else:
        _show_samples()


def _choose_photo(photos: Album, key: str | None) -> None:
    names = {
        key: f"{n}. {work.analysis.photo.name}" for n, (key, work) in enumerate(photos.uploads.items(), 1)
    }
    names |= {name: f"Sample: {name}" for name in SAMPLES}
    st.selectbox(
        "Photo",
        list(names),
        None,
        names.__getitem__,
        help=f"By {CREDITS[key]}" if key in CREDITS else "Uploads are held in memory and never saved.",
        placeholder="Choose a photo",
        width=220,
        **controls.bound("photo", key, lambda new: session.choose(photo=new)),
    )
    if key and key in photos.uploads:
        st.button("Remove", type="tertiary", on_click=lambda: session.choose(photo=photos.remove(key)))


def _show_work(selection: Selection, work: EditedPhoto, toolbar: Any) -> None:
    with toolbar:
        threshold = controls.slider(
            "Threshold", "threshold", *_THRESHOLDS, help=_HELP["threshold"], width=130
        )
        relations = controls.slider("Relations", "relations", *_RELATIONS, help=_HELP["relations"], width=130)
    spec, notices, main = _spec(selection), st.container(), st.container()
    with st.container(horizontal=True):
        check = controls.toggle("Check in the picture", "check", True, help=_HELP["check"])
        all_parts = controls.toggle("All parts and clothes", "parts", help=_HELP["parts"])
        large = controls.toggle("Large photo", "large", help=_HELP["large"])
    with st.container(horizontal=True):
        names = controls.text("Names to look for", "names", placeholder="The usual ones", help=_HELP["names"])
        typed = controls.text("Allowed predicates", "predicates", placeholder="All", help=_HELP["predicates"])
    with notices:
        _detect(work, _names(names) or PhotoModel.of(spec.baseline, UNADJUSTED).own_names)
    photo, graphs = (main, main) if large else main.columns([1, 2])
    with photo:
        box_editor.show(work, threshold, large)
    with graphs:
        boxes = work.edited.boxes(threshold)
        analysis, nodes = work.analysis, tuple(boxes.values())
        if not is_owner() and analysis.needs_download(spec, nodes):
            raise NoModel("A name here needs a model that only the owner can download. Use an everyday name.")
        with toolbar:
            checked = check and _is_checked(work, nodes)
        wait_for(
            (spec, selection.setting),
            "Fitting the method",
            lambda: PhotoModel.of(spec, selection.setting).adjusted,
        )
        drawing = analysis.compare(
            spec, selection.setting, nodes, GraphOptions(relations, _names(typed), all_parts), checked
        )
        drawing = replace(drawing, numbers=tuple(boxes), aspect=UPRIGHT)
        graph_view.show(drawing, photo=False)
        _remarks(selection, analysis, drawing, check)
    graph_view.downloads(drawing, Path(analysis.photo.name).stem)
    graph_view.ranked_triplets(drawing)


def _is_checked(work: EditedPhoto, nodes: tuple[Node, ...]) -> bool:
    """Start the check. A photo's first graph does not wait for it, and is drawn again when it ends."""
    analysis = work.analysis
    if analysis.is_checked(nodes):
        work.checked_before = True
    elif not analysis.check_problem and (is_owner() or analysis.checker.is_here):
        task = background.start((analysis, nodes), partial(analysis.check, nodes))
        if not (work.checked_before and analysis.checker.is_here):
            ui.follow(task, _CHECKING)
            return False
        result_of(task, _CHECKING)  # only edited boxes are left, and the graph should not flicker for them
    return analysis.is_checked(nodes)


def _remarks(selection: Selection, analysis: PhotoAnalysis, drawing: Drawing, check: bool) -> None:
    edges = drawing.graph.edges
    if not edges:
        st.info(f"{drawing.graph.shortfall} Lower the threshold, or drag on the photo to add a box.")
    elif len(drawing.panels) > 1 and not any(edge.change for edge in edges):
        st.caption("This setting changes nothing here. Try another method, or move its slider further.")
    if check and not (is_owner() or analysis.checker.is_here):
        st.caption("The graph is not checked in the picture, since only the owner can download that model.")
    elif check and analysis.check_problem:
        st.warning(f"The graph is not checked in the picture. {ui.plain(analysis.check_problem)}")
        st.button("Try the check again", on_click=setattr, args=(analysis, "check_problem", None))
    spec = _spec(selection)
    if spec.model != selection.view.model:
        st.caption("The sidebar's choice cannot score a new photo, so the bundled model does.")
    if selection.setting.method.fit:
        st.caption(
            f"The adjustment was fitted on {ui.plain(PhotoModel.of(spec, selection.setting).adjusted.fitted_on)}."
        )


def _spec(selection: Selection) -> RunSpec:
    """With the sidebar's dataset, so that a slider gives the same adjustment here as on every other page."""
    view = selection.view
    model = view.model if view.model in model_names() else BUNDLED
    data = selection.source.data if model == view.model and selection.trained else None
    return RunSpec(data, model, alpha=view.alpha, populations=view.populations)


def _show_samples() -> None:
    download = "" if Detector().is_here else " The first photo needs the detector, a download of 0.6 GB."
    st.info(f"Drop a photo above, or try a sample. Uploads are held in memory and never saved.{download}")
    for column, (name, path) in zip(st.columns(len(SAMPLES), vertical_alignment="bottom"), SAMPLES.items()):
        column.image(path, CREDITS[name])
        column.button(f"Try {name}", on_click=session.choose, kwargs={"photo": name}, width="stretch")


def _names(typed: str | None) -> tuple[str, ...] | None:
    names = [name for name in (typed or "").split(",") if name.strip()]  # as a list, none is taken for a path
    return read_names(names) if names else None


def _detect(work: EditedPhoto, names: tuple[str, ...] | None) -> None:
    """Find all that any threshold could show, so that moving it keeps each box's number."""
    analysis = work.analysis
    if work.searched != names:
        try:
            if not (is_owner() or analysis.detector.is_here):
                raise NoModel("The detector is not on this machine, and only its owner can download it.")
            finding = partial(analysis.objects, LOWEST_THRESHOLD, names)
            work.edited.find(wait_for((analysis, names), "Finding the objects", finding))
            work.problem = None
        except NoModel as problem:
            work.problem = NoModel(f"{problem} Meanwhile, drag on the photo to enter boxes yourself.")
        work.searched = names
    if work.problem:
        ui.error(work.problem)
        st.button("Try the detector again", on_click=setattr, args=(work, "searched", ()))
