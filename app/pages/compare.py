from functools import partial

import pandas as pd
import streamlit as st

from sgg_core.analysis.comparison import GRID_METRICS, STATUSES, Comparison, alpha_beta_grid, grid_setting
from sgg_core.analysis.search import CHANGED
from sgg_core.errors import InputError
from sgg_core.figures import bars, heatmaps
from sgg_core.runs.comparable import runs_on_shared_images, why_not_comparable
from sgg_core.workspace import open_files

from ..state import navigation, session
from ..state.selection import Selection
from ..state.waiting import wait_for
from ..widgets import controls, ui
from ..widgets.glossary import HELP

VERDICTS = {1: ":blue-badge[a real gain]", 0: ":gray-badge[within noise]", -1: ":orange-badge[a real loss]"}


def show(selection: Selection) -> None:
    ui.header(
        "Compare",
        "Pin any run and setting as the baseline, and then choose another in the sidebar. "
        "A change is more than noise only if its interval leaves out 0.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        view = controls.views("view", ["Against the baseline", "Every metric", "α × β"])
        pin = partial(session.change, baseline=selection.pick)
        st.button("Pin this as the baseline", icon=":material/push_pin:", on_click=pin)
        if selection.view.baseline:
            st.button("Unpin", on_click=lambda: session.change(baseline=None))
    if view == "α × β":
        _grid(selection)
    elif view == "Every metric":
        _every_metric(selection)
    else:
        _differences(selection)
    ui.provenance(selection.after)


def _differences(selection: Selection) -> None:
    pin = selection.view.baseline
    baseline = selection.of(pin).after if pin else selection.before
    both = baseline.run, baseline.split, selection.run, selection.split  # the same while a slider moves
    one, other = open_files.shared("compared runs", both, lambda: runs_on_shared_images(*both))
    before, after = baseline.but(run=one), selection.after.but(run=other)
    if reason := why_not_comparable(before, after):
        raise InputError(f"{reason} So the pinned baseline is not used. Pin another, or unpin it.")
    comparison, everywhere = Comparison(before, after), baseline == selection.before
    ui.sides(before, after)
    if not everywhere:
        st.info(
            f"These runs are scored on different images. They are compared on the {len(after.scenes):,} that they "
            "share, and the other pages keep the unadjusted baseline."
        )
    for column, (name, row) in zip(st.columns(3), comparison.headline().iterrows()):
        low, high = row["change interval"]
        with column.container(border=True, gap=None):
            meaning = f"{HELP[name]} {HELP['interval']}"
            st.metric(f"Change in {after.metric_name(name)}", f"{row['change']:+.1f}", help=meaning)
            st.markdown(f"{VERDICTS[int(low > 0) - int(high < 0)]} :small[{low:+.1f} to {high:+.1f}]")
            for side in "before", "after":
                st.caption("{}: {:.1f} ({:.1f} to {:.1f})".format(side, row[side], *row[f"{side} interval"]))

    frame = comparison.per_predicate()
    ui.section(
        "Change in each predicate's recall",
        f"Click a bar to see the triplets that were fixed or broken. {HELP['support']}",
    )
    open_gallery = (
        (lambda name: navigation.go("gallery", predicate=name, status=CHANGED)) if everywhere else None
    )
    ui.chart(bars.change_per_predicate(frame, "points of recall"), "change", open_gallery)
    with st.container(horizontal=True, gap="medium"):
        for status in STATUSES[2:0:-1]:
            label = f"**{frame[status].sum():,}** triplets {status}"
            if everywhere:
                navigation.link("gallery", f"{label} →", status=status)
            else:
                st.markdown(label, width="content")
    if controls.toggle("Show each predicate's values", "table"):
        ui.table(frame)


def _every_metric(selection: Selection) -> None:
    sides = {"before": selection.before, "after": selection.after}
    ui.sides(*sides.values())
    results = {side: wait_for(("result", each), "Evaluating", each.result) for side, each in sides.items()}
    frame = pd.concat({side: result.to_frame() for side, result in results.items()}, axis=1)
    names = [f"{side} {k}" for side, k in frame.columns]
    ui.table(frame.set_axis(names, axis=1).reset_index(names="metric"), "content")
    st.caption(
        "The values are in percent. P is the precision of the top k, and F1 is its harmonic mean with recall. "
        "A fair metric appears with masks, or where near-equal boxes let one pair of objects offer several "
        "predicates: it allows each ground-truth pair one prediction."
    )


def _grid(selection: Selection) -> None:
    after = selection.after
    metric = controls.select("Metric", "metric", GRID_METRICS, width=200)
    st.caption(
        "This is TsCM at every α and β. Click a cell to set the sliders to it. Each α is scored once, which "
        "takes a while. If you choose a setting by this chart, set the sidebar's split to val first."
    )
    setting = grid_setting(after)
    if reason := selection.run.why_not(setting):
        raise InputError(reason)
    key = "grid", selection.source.at(None), setting, after.split, after.k, after.graph_constraint, metric
    grid = wait_for(key, "Scoring each α", lambda: alpha_beta_grid(selection.source, after, metric))
    if grid.isna().all(axis=None):
        raise InputError(f"This run has no {metric}. Choose another metric.")

    def use(cell: list) -> None:
        session.change(setting=setting.with_values(beta=cell[1]), alpha=cell[0] or 0)
        st.rerun()

    current = selection.view.alpha, after.setting.values.get("beta")
    ui.chart(heatmaps.alpha_beta(grid, after.metric_name(metric), current), "grid", use)
