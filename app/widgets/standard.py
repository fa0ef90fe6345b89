"""Standard VG150: the buttons that download it, and that train on it."""

from functools import partial

import streamlit as st

from sgg_core.catalog import vg150
from sgg_core.catalog.datasets import dataset_names, get_vg150, open_dataset
from sgg_core.catalog.training_jobs import standard_order
from sgg_core.support import background

from ..access import is_owner
from . import actions, sidebar, training


def offer_vg150() -> None:
    """Shows nothing to a visitor, or once the dataset is there."""
    if is_owner() and background.running(_download):
        st.caption("Standard VG150 is being downloaded. You can use the other pages meanwhile.")
    elif is_owner() and vg150.NAME not in dataset_names():
        st.button(
            f"Download standard VG150 ({vg150.MEGABYTES} MB)",
            icon=":material/download:",
            help="These are the annotations that papers report on. They become the default dataset.",
            key="get-vg150",
            on_click=_start_download,
        )


def offer_standard_training(dataset_source: str) -> None:
    """Shows only on standard VG150, until its two models are trained."""
    if is_owner() and (order := standard_order(dataset_source, open_dataset(dataset_source))):
        with st.container(border=True):
            st.markdown(
                "The bundled models have seen some of this test split, so they are scored on the rest only. "
                "For results that compare with papers, train α 0 and 5 on the standard training split."
            )
            training.offer(order, "Train on the standard split")
            training.show_stop(order)


def _start_download() -> None:
    actions.start("Downloading VG150", _download, partial(sidebar.choose_dataset, vg150.NAME), waits=False)


def _download() -> list[str]:
    return [f"Downloaded {get_vg150().name}, and chose it in the sidebar."]
