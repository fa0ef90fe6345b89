"""The button that downloads standard VG150."""

import streamlit as st

from sgg_core.catalog import vg150
from sgg_core.catalog.datasets import dataset_names, get_vg150
from sgg_core.support import background

from ..access import is_owner
from ..state import session
from . import ui
from .sidebar import choose_dataset

_KEY = "vg150-download"


def offer_vg150() -> None:
    """Shows nothing to a visitor, or once the dataset is there."""
    if not is_owner():
        return
    download = background.running(_KEY) or st.session_state.get(_KEY)
    if download and not download.done():
        ui.follow(download, "Connecting")
    elif download and not download.exception():
        st.session_state.pop(_KEY, None)
        choose_dataset(vg150.NAME)
        st.rerun()
    elif vg150.NAME not in dataset_names():
        if download:
            ui.error(download.exception())
        st.button(
            f"Download standard VG150 ({vg150.MEGABYTES} MB)",
            icon=":material/download:",
            help="These are the annotations that papers report on. They become the default dataset.",
            key="get-vg150",
            on_click=_start,
        )


def _start() -> None:
    st.session_state[_KEY] = session.watch(background.start(_KEY, get_vg150), "Downloading VG150")
