"""The three answers to whether a gain is real."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from sgg_core.analysis.gain import OVER_FRONTIER, WAYS, Gain
from sgg_core.catalog import uploads
from sgg_core.figures import bars
from sgg_core.formats.relatives import BUNDLED_FILE, implications, read_relatives
from sgg_core.reports.plots import BASELINE, plot

from ..state import navigation, session
from ..state.waiting import wait_for
from . import ui
from .glossary import HELP

BADGES = {1: ":blue-badge[higher]", 0: ":gray-badge[within noise]", -1: ":orange-badge[lower]"}


def show(gain: Gain, open_gallery: Callable[..., None] | None) -> None:
    _tiles(gain)
    if gain.frontier:
        ui.section("What reweighting gives for free", HELP["frontier"])
        ui.chart(plot("trade-off", gain.comparison, curves=[BASELINE]), "frontier")
        st.caption(ui.plain(gain.on_fitting))
    ui.section("Where the change came from", HELP["sources"])
    _choose_relatives(gain)
    outcomes = {f"{status} {way}": status for status, way in WAYS.items()}
    on_click = open_gallery and (lambda source, series: open_gallery(said=source, status=outcomes[series]))
    for column, metric in zip(st.columns(2), ("mR", "R")):
        with column:
            ui.chart(bars.parts(gain, metric), f"sources-{metric}", on_click, by_series=True)


def _tiles(gain: Gain) -> None:
    before, after = gain.comparison.before, gain.comparison.after
    columns = iter(st.columns(4 if gain.frontier else 3))

    def tile(label: str, value: float, name: str, meaning: str, caption: str) -> None:
        low, high = gain.intervals[name]
        with next(columns).container(border=True, gap=None, height="stretch"):
            st.metric(label, f"{value:+z.1f}", help=f"{meaning} {HELP['interval']}")
            st.markdown(f"{BADGES[int(low > 0) - int(high < 0)]} :small[{low:+z.1f} to {high:+z.1f}]")
            st.caption(caption)

    if (over := gain.over_frontier) is not None:
        reached = after.headline["mR"]
        caption = f"{reached:.1f} against its {reached - over:.1f}"
        tile("mR over the frontier", over, OVER_FRONTIER, HELP["frontier"], caption)
    for name in "mR", "R", "F":
        old, new = before.headline[name], after.headline[name]
        label = f"Change in {after.metric_name(name)}"
        tile(label, new - old, f"{name}-change", HELP[name], f"from {old:.1f} to {new:.1f}")


def _choose_relatives(gain: Gain) -> None:
    own = gain.comparison.relatives
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(ui.plain(f"{gain.on_relatives} {gain.on_skipping}"), width="stretch")
        with st.popover("Use your own list"):
            # A new key empties the uploader once its file is in use.
            key = f"relatives-{hash(own)}"
            file = st.file_uploader("A JSON file like the bundled one", "json", max_upload_size=1, key=key)
            ui.download("The bundled list", BUNDLED_FILE.read_bytes, BUNDLED_FILE.name, "application/json")
        if own:
            st.button("Use the bundled list", on_click=partial(session.change, relatives=None))
    with ui.showing_refusals():
        if file:
            with uploads.unpacked([file]) as path:
                relatives = read_relatives(path)
            implications(relatives, gain.comparison.after.run.vocabulary.predicates)
            if relatives != own:
                session.change(relatives=relatives)
                st.rerun()


def average_precision(gain: Gain) -> None:
    """It ranks all pairs again for each value of TsCM's sliders, so it has a view of its own."""
    ui.section("What the model learned", HELP["average precision"])
    comparison = gain.comparison
    key = "average precision", comparison.before, comparison.after
    if (frame := wait_for(key, "Ranking all pairs", lambda: gain.average_precision)) is None:
        st.info(ui.plain(gain.why_no_average_precision))
        return
    old, new = frame["before"].mean(), frame["after"].mean()
    if frame["change"].round(2).any():
        rose = (frame["change"] > 0).sum()
        st.markdown(
            f"The mean average precision went from **{old:.1f}** to **{new:.1f}**, and that of {rose} of the "
            f"{len(frame)} predicates rose. A factor for each predicate would move none."
        )
    else:
        st.markdown(
            f"No predicate's average precision moved, so nothing was learned. Their mean is **{new:.1f}**."
        )
    chart = bars.per_predicate(frame, "average precision (%)")
    ui.chart(chart, "average-precision", lambda name: navigation.go("predicate", focus=name))
