"""Bringing datasets and predictions in, and listing and removing what is stored."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import streamlit as st

from sgg_core.catalog import datasets, imports, inventory, uploads
from sgg_core.data.boxes import BOX_FORMATS, FRAMES
from sgg_core.data.protocol import Match
from sgg_core.data.scores import MODE_NAMES, MODES, Mode
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.formats.predictions.checking import Stated
from sgg_core.formats.table import DATASET_FORMATS, PREDICTION_FORMATS
from sgg_core.runs.opening import import_run
from sgg_core.workspace import cache

from ..access import is_owner
from ..state import choices, navigation, session
from ..state.selection import Selection
from ..state.view import Pick
from ..widgets import actions, controls, ui
from ..widgets.glossary import HELP
from ..widgets.sidebar import choose_dataset, choose_model
from ..widgets.standard import offer_vg150

_NO_DATASET = "None"
_MODES: dict[str, Mode | None] = {"As the file shows": None} | {MODE_NAMES[mode]: mode for mode in MODES}


def show(selection: Selection) -> None:
    ui.header(
        "Data",
        "Import your own model's predictions to see what each method would do for it, with no retraining, "
        "or add a dataset to train and test on.",
    )
    if not is_owner():
        st.info("This app is shared, so nothing can be added or removed here.")
        _current(selection)
        return
    if (run := selection.view.choice("unannotated")) in imports.unannotated_names():
        navigation.link("own_graphs", f"Browse the graphs of {ui.plain(run)} →", run=run)
    views: dict[str, Callable[[Selection], None]] = {
        "Import predictions": _import_predictions,
        "Add a dataset": _add_dataset,
        "This dataset": _current,
        "Stored": _stored,
    }
    views[controls.views("data-view", list(views))](selection)


def _import_predictions(selection: Selection) -> None:
    with st.form(actions.key("import")):
        left, right = st.columns(2, gap="medium")
        scored = _files(left, "run", "Predictions")
        fit = _files(right, "fit", "Predictions on other images to fit on (optional)")
        left, middle, right, last = st.columns(4)
        name = left.text_input("Name", key=actions.key("run-name"), placeholder="motifs-predcls").strip()
        sources = {_NO_DATASET: None} | {
            label: source for label, source in choices.datasets().items() if not datasets.is_simulated(source)
        }
        first = list(sources).index(selection.view.data) if selection.view.data in sources else 0
        meaning = "The dataset gives the ground truth, names, photos and training counts, where the file lacks them."
        data = sources[
            middle.selectbox("Dataset", list(sources), first, key=actions.key("run-data"), help=meaning)
        ]
        mode = _MODES[right.selectbox("Mode", list(_MODES), key=actions.key("run-mode"))]
        left, middle, right, end = st.columns([2, 2, 2, 3], vertical_alignment="bottom")
        boxes = left.selectbox("Boxes", BOX_FORMATS, key=actions.key("run-boxes"), help=HELP["boxes"])
        frame = middle.selectbox(
            "Frame",
            FRAMES,
            None,
            key=actions.key("run-frame"),
            help=HELP["frame"],
            placeholder="As the file states",
        )
        match = right.selectbox(
            "Match by",
            get_args(Match),
            None,
            key=actions.key("run-match"),
            help=HELP["match"],
            placeholder="default",
        )
        subset = end.checkbox(
            "Score only the images they name", key=actions.key("run-subset"), help=HELP["subset"]
        )
        meaning = (
            "This is only for predictions without ground truth, so that their graphs are drawn on the photos."
        )
        photos = _typed_path(last.text_input("Folder of photos", key=actions.key("run-photos"), help=meaning))
        submitted = st.form_submit_button("Import", type="primary")
    st.caption(
        f"These formats are read: {ui.plain('; '.join(PREDICTION_FORMATS))}. Upload visual_info.json or "
        "custom_data_info.json with the predictions, since they name the images. Without predictions to fit on, "
        "the methods are cross-fitted. Several plain files that were trained with different α count as one run."
    )

    def store() -> list[str]:
        with _on_disk(*scored) as path, _on_disk(*fit) if any(fit) else nullcontext() as other:
            stated, folder = Stated(mode, boxes, frame), Path(photos) if photos else None
            return import_run(path, name, data, other, stated, subset, folder, match)

    def open_it() -> None:
        if imports.has_ground_truth(name):
            choose_model(name + choices.IMPORTED)
        else:
            session.choose(unannotated=name)

    if submitted:
        actions.start(f"Importing {name}", store, open_it)


def _add_dataset(selection: Selection) -> None:
    with st.form(actions.key("add")):
        left, right = st.columns(2, gap="medium")
        files, path = _files(left, "dataset", "Annotation files")
        name = right.text_input("Name", key=actions.key("dataset-name"), placeholder="my-dataset").strip()
        photos = right.text_input(
            "Folder of photos, if they lie elsewhere", key=actions.key("dataset-photos")
        )
        left, middle, right, last = st.columns(4)
        validation = _count(left, "Validation images", 0, "A tenth, up to 5,000")
        objects, predicates = (
            _count(middle, "Commonest object classes"),
            _count(right, "Commonest predicates"),
        )
        drop = last.text_area(
            "Names to leave out", height=68, placeholder="One a line", key=actions.key("drop")
        )
        submitted = st.form_submit_button("Add", type="primary")
    st.caption(
        f"These formats are read: {ui.plain('; '.join(DATASET_FORMATS))}. Upload a folder as one .zip, which "
        "may hold the photos too."
    )
    offer_vg150()

    def store() -> list[str]:
        names = tuple(filter(str.strip, drop.splitlines()))
        chosen = Choices(validation, objects, predicates, names, _typed_path(photos) or None)
        with _on_disk(files, path) as source:
            dataset = datasets.add_dataset(source, name, chosen, copy_photos=bool(files))
        return [f"Added {dataset.name}, and chose it in the sidebar.", *dataset.notes]

    if submitted:
        actions.start(f"Reading {name}", store, lambda: choose_dataset(name))


def _current(selection: Selection) -> None:
    if (dataset := selection.dataset) is None:
        st.info(
            "These predictions came without a dataset, so they are scored on their own file's ground truth."
        )
        return
    facts = inventory.dataset_info(dataset)
    ui.section(ui.plain(inventory.headline(dataset)))
    ui.table(pd.DataFrame([{"split": split, **counts} for split, counts in facts["splits"].items()]))
    if dataset.notes:
        st.text("\n".join(dataset.notes))


def _stored(selection: Selection) -> None:
    for kind, (describe, _) in inventory.KINDS.items():
        ui.section(f"{kind.capitalize()}s")
        if not (rows := describe()):
            st.caption("There are none yet.")
            continue
        ui.table(pd.DataFrame(rows))
        names, key = [row["name"] for row in rows], actions.key(f"remove-{kind}")
        prompt = f"Choose a {kind} to remove"
        if name := st.selectbox(
            prompt, names, None, key=key, placeholder=prompt, label_visibility="collapsed"
        ):
            _offer_removal(kind, name)
    ui.section("Cache")
    size = cache.megabytes()
    st.caption(f"The cache holds {size:,.0f} MB of results, which are worked out again when they are needed.")
    if st.button("Empty the cache", icon=":material/mop:"):
        actions.start("Emptying the cache", cache.clear)


def _offer_removal(kind: str, name: str) -> None:
    view, label = session.view(), name + choices.IMPORTED if kind == "run" else name
    lines = ["This removes SGG Lens's own copy for good. Your own files are not touched."]
    lines += inventory.dependants(kind, name)

    def uses(*picks: Pick | None) -> bool:
        return any(pick and label == (pick.data if kind == "dataset" else pick.model) for pick in picks)

    if rows := sum(uses(row, row.baseline) for row in view.kept):
        lines.append(f"It is used by {rows} of the rows that you have kept for the report.")
    if uses(view.baseline):
        lines.append("It is used by the pinned baseline.")
    st.warning("  \n".join(map(ui.plain, lines)))

    def leave() -> None:
        if session.view().data not in choices.datasets():
            choose_dataset(next(iter(choices.datasets())))
        if session.view().model not in choices.models_and_runs(session.view().data):
            choose_model(choices.model_or_first(session.view().data, None))

    if st.button("Remove", type="primary", icon=":material/delete:", key=f"confirm-{kind}"):
        actions.start(f"Removing {name}", partial(inventory.KINDS[kind][1], name), leave)


def _files(place: Any, key: str, label: str) -> tuple[list[Any], str]:
    files = place.file_uploader(label, accept_multiple_files=True, key=actions.key(f"{key}-files-0"))
    path = place.text_input(
        "Or a file or folder on this machine, of any size", key=actions.key(f"{key}-path")
    )
    return files, _typed_path(path)


def _count(place: Any, label: str, least: int = 1, placeholder: str = "All") -> int | None:
    return place.number_input(label, least, value=None, placeholder=placeholder, key=actions.key(label))


def _typed_path(text: str) -> str:
    return text.strip().strip("\"'")  # Windows copies a path with quotes


def _on_disk(files: list[Any], path: str) -> AbstractContextManager[Path]:
    if bool(files) == bool(path):
        raise InputError("Upload files or give a path" + (", not both." if path else "."))
    return uploads.unpacked(files) if files else nullcontext(Path(path))
