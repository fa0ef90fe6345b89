"""Bringing datasets and predictions in, and listing and removing what is stored."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from sgg_core.catalog import datasets, inventory, uploads
from sgg_core.data.scores import MODE_NAMES, MODES, Mode
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.formats.table import DATASET_FORMATS, PREDICTION_FORMATS
from sgg_core.runs.importing import import_run
from sgg_core.workspace import cache, folders

from ..access import is_owner
from ..state import choices
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.sidebar import choose_dataset, choose_model
from ..widgets.standard import offer_vg150

_NO_DATASET = "None: the file holds its own truth"
_MODES: dict[str, Mode | None] = {"As the file shows": None} | {MODE_NAMES[mode]: mode for mode in MODES}


def show(selection: Selection) -> None:
    ui.header(
        "Data",
        "Bring your own model's predictions to see what each method would do for it, with no retraining, "
        "or bring a dataset to train and test on.",
    )
    if not is_owner():
        st.info("This app is shared, so nothing can be added or removed here.")
        _current(selection)
        return
    if lines := st.session_state.pop("data-done", None):
        st.success("  \n".join(map(ui.plain, lines)))
    views: dict[str, Callable[[Selection], None]] = {
        "Import predictions": _import_predictions,
        "Add a dataset": _add_dataset,
        "This dataset": _current,
        "Stored": _stored,
    }
    views[controls.views("data-view", list(views))](selection)


def _import_predictions(selection: Selection) -> None:
    st.caption(
        f"Formats: {ui.plain('; '.join(PREDICTION_FORMATS))}. Upload visual_info.json or custom_data_info.json "
        "with them, for the images' names. Several plain files that differ in α drive the α slider."
    )
    with st.form("import"):
        scored = _files("run", "Predictions")
        with st.expander("Predictions on other images, to fit the methods on (else they are cross-fitted)"):
            fit = _files("fit", "Predictions to fit on")
        left, middle, right = st.columns(3)
        name = left.text_input("Name", key="run-name", placeholder="motifs-predcls").strip()
        sources = {_NO_DATASET: None} | {
            label: source for label, source in choices.datasets().items() if not datasets.is_simulated(source)
        }
        chosen = list(sources).index(selection.pick.data) if selection.pick.data in sources else 0
        data = middle.selectbox(
            "Dataset", list(sources), chosen, help="Gives names, photos and training counts."
        )
        mode = _MODES[right.selectbox("Mode", list(_MODES))]
        if not st.form_submit_button("Import", type="primary"):
            return
    with (
        st.spinner("Importing"),
        _on_disk(*scored) as path,
        _on_disk(*fit) if any(fit) else nullcontext() as other,
    ):
        summary = import_run(path, name, sources[data], other, mode)
    choose_model(name + choices.IMPORTED)
    _done(*summary, "It is chosen in the sidebar; Tune shows the result.")


def _add_dataset(selection: Selection) -> None:
    st.caption(
        f"Formats: {ui.plain('; '.join(DATASET_FORMATS))}. Upload a folder as one .zip, with photos if you like."
    )
    with st.form("add"):
        files, path = _files("dataset", "Annotation files")
        left, right = st.columns(2)
        name = left.text_input("Name", key="dataset-name", placeholder="my-dataset")
        photos = right.text_input("Folder of photos, if they lie elsewhere", key="dataset-photos")
        with st.expander("Validation split and classes to keep"):
            left, middle, right = st.columns(3)
            validation = left.number_input(
                "Validation images", 0, value=None, placeholder="A tenth, at most 5,000"
            )
            objects = middle.number_input("Commonest object classes", 1, value=None, placeholder="All")
            predicates = right.number_input("Commonest predicates", 1, value=None, placeholder="All")
            drop = st.text_area(
                "Classes and predicates to leave out, one a line", placeholder="to the left of"
            )
        submitted = st.form_submit_button("Add", type="primary")
    offer_vg150()
    if submitted:
        names = tuple(filter(str.strip, drop.splitlines()))
        chosen = Choices(validation, objects, predicates, names, _typed_path(photos) or None)
        with st.spinner("Reading"), _on_disk(files, path) as source:
            dataset = datasets.add_dataset(source, name.strip(), chosen, copy_photos=bool(files))
        choose_dataset(dataset.name)
        _done(f"Added {dataset.name}, and chose it in the sidebar.", *dataset.notes)


def _current(selection: Selection) -> None:
    if (dataset := selection.dataset) is None:
        st.info("These predictions came without a dataset: they are scored on the truth in their own file.")
        return
    facts = inventory.dataset_info(dataset)
    ui.section(ui.plain(inventory.headline(dataset)))
    ui.table(pd.DataFrame([{"split": split, **counts} for split, counts in facts["splits"].items()]))
    if dataset.notes:
        st.text("\n".join(dataset.notes))


def _stored(selection: Selection) -> None:
    for kind, (describe, remove) in inventory.KINDS.items():
        ui.section(f"{kind.title()}s")
        if not (rows := describe()):
            st.caption("None yet.")
            continue
        ui.table(pd.DataFrame(rows))
        with st.popover(f"Remove a {kind}", icon=":material/delete:"):
            name = st.selectbox("Which one", [row["name"] for row in rows], None, key=f"remove-{kind}")
            st.caption("This removes SGG Lens's own copy for good. Your files are not touched.")
            if st.button("Remove", type="primary", disabled=name is None, key=f"confirm-{kind}") and name:
                remove(name)
                _done(f"Removed {name}.")
    ui.section("Cache")
    st.caption(f"{folders.megabytes(cache.root()):,.0f} MB of results that are worked out again when needed.")
    if st.button("Empty the cache", icon=":material/mop:"):
        cache.clear()
        _done("Emptied the cache.")


def _files(key: str, label: str) -> tuple[list[Any], str]:
    # An uploader is emptied only by a new key.
    files = st.file_uploader(
        label, accept_multiple_files=True, key=f"{key}-files-{st.session_state.get('data-round', 0)}"
    )
    path = st.text_input("Or a file or folder on this machine, of any size", key=f"{key}-path")
    return files, _typed_path(path)


def _typed_path(text: str) -> str:
    return text.strip().strip("\"'")  # Windows copies a path with quotes


def _on_disk(files: list[Any], path: str) -> AbstractContextManager[Path]:
    if bool(files) == bool(path):
        raise InputError("Upload files or give a path" + (", not both." if path else "."))
    return uploads.unpacked(files) if files else nullcontext(Path(path))


def _done(*lines: str) -> None:
    st.session_state["data-done"] = lines
    st.session_state["data-round"] = st.session_state.get("data-round", 0) + 1
    st.rerun()
