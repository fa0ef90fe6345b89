import streamlit as st

from sgg_core.analysis.published import SOURCES, published_figures
from sgg_core.data.scores import MODE_NAMES, MODES

from ..state.selection import Selection
from ..widgets import controls, ui


def show(selection: Selection) -> None:
    ui.header(
        "Published figures",
        "What the two papers report, in percent, on the standard VG150 test split with pixels. Figures from "
        "any other split, the slice and the simulated scenes included, do not compare with these.",
    )
    modes = {MODE_NAMES[mode]: mode for mode in MODES}
    with st.container(horizontal=True):
        paper = controls.views("paper", list(SOURCES), "Paper")
        mode = modes[controls.views("published-mode", list(modes), "Mode")]
    table = published_figures(mode, paper)
    st.caption(f"{SOURCES[paper]}. A note marks a row on which the source disagrees with itself.")
    pinned = {name: st.column_config.TextColumn(pinned=True) for name in ("backbone", "method")}
    ui.table(table.drop(columns=["paper", "mode"]), height=600, **pinned)
    st.download_button(
        "Download all as CSV", published_figures().to_csv(index=False), "published.csv", "text/csv"
    )
