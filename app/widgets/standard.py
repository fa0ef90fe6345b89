"""The button that downloads standard VG150."""

import threading

import streamlit as st

from sgg_core.catalog import vg150
from sgg_core.catalog.datasets import dataset_names, get_vg150
from sgg_core.errors import InputError
from sgg_core.support.progress import reporting_to

from ..access import is_owner
from . import ui
from .sidebar import move


class _Download(threading.Thread):
    """Off the page's thread, so that moving a slider meanwhile does not stop it."""

    description, done = "Connecting", 0.0
    failure: Exception | None = None

    def run(self) -> None:
        try:
            with reporting_to(self._listen):
                get_vg150()
        except (InputError, OSError) as error:
            self.failure = error

    def _listen(self, description: str, done: float) -> None:
        self.description, self.done = description, done


def offer_vg150() -> None:
    """Shows nothing to a visitor, or once the dataset is there."""
    download: _Download | None = st.session_state.get("vg150-download")
    if download and download.is_alive():
        _follow(download)
    elif download and not download.failure:
        del st.session_state["vg150-download"]
        move(data=vg150.NAME)
    elif is_owner() and vg150.NAME not in dataset_names():
        if download and download.failure:
            ui.error(download.failure)
        st.button(
            f"Download standard VG150 ({vg150.MEGABYTES} MB)",
            icon=":material/download:",
            help="The annotations that papers report on. They become the default dataset.",
            key="get-vg150",
            on_click=_start,
        )


def _start() -> None:
    st.session_state["vg150-download"] = download = _Download(daemon=True)
    download.start()


@st.fragment(run_every=0.5)
def _follow(download: _Download) -> None:
    if not download.is_alive():
        st.rerun()
    st.progress(download.done, ui.plain(download.description))
