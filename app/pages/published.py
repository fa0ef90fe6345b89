import streamlit as st

from sgg_core.analysis.published import SOURCES, published_values
from sgg_core.data.scores import MODE_NAMES, MODES

from ..state.selection import Selection
from ..widgets import controls, ui


def show(selection: Selection) -> None:
    ui.header(
        "Published results",
        "These are the results that the two papers report, in percent, on the standard VG150 test split with "
        "pixels. Results on any other split, or on simulated scenes, cannot be compared with them.",
    )
    modes = {MODE_NAMES[mode]: mode for mode in MODES}
    with st.container(horizontal=True):
        paper = controls.views("paper", list(SOURCES), "Paper")
        mode = modes[controls.views("published-mode", list(modes), "Mode")]
    table = published_values(mode, paper)
    notes = list(dict.fromkeys(filter(None, table["note"])))
    table["method"] += [f" ({notes.index(note) + 1})" if note else "" for note in table["note"]]
    st.caption(f"The source is {SOURCES[paper]}.")
    for number, note in enumerate(notes, 1):
        st.caption(
            f"**({number})** The source disagrees with itself on the rows with this mark. {ui.plain(note)}"
        )
    pinned = {name: st.column_config.TextColumn(pinned=True) for name in ("backbone", "method")}
    ui.table(table.drop(columns=["paper", "mode", "note"]), height=600, **pinned)
    ui.download(
        "Download all as CSV", lambda: published_values().to_csv(index=False), "published.csv", "text/csv"
    )
