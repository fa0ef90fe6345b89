from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from sgg_core.analysis.comparison import GRID_METRICS, STATUSES, Comparison, alpha_beta_grid, grid_setting
from sgg_core.analysis.gain import Gain
from sgg_core.analysis.search import CHANGED
from sgg_core.errors import InputError
from sgg_core.figures import bars, heatmaps
from sgg_core.runs.comparable import on_shared_images, why_not_comparable

from ..state import navigation, session
from ..state.selection import Selection
from ..state.waiting import wait_for
from ..widgets import controls, cost_view, ui, verdict
from ..widgets.glossary import HELP

VIEWS = ["Is it real?", "Average precision", "Each predicate", "Cost", "Every metric", "α × β"]


def show(selection: Selection) -> None:
    ui.header("Compare")
    opening = st.container(gap="xsmall")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        view = controls.views("view", VIEWS)
        st.button(
            "Pin this as the baseline",
            icon=":material/push_pin:",
            help="Then choose any other run or setting in the sidebar, to set it against this one.",
            on_click=partial(session.change, baseline=selection.pick),
        )
        if selection.view.baseline:
            st.button("Unpin", on_click=lambda: session.change(baseline=None))
    gain = None
    with opening, ui.showing_refusals():
        gain = _verdict(selection)
    if view == "α × β":
        _grid(selection)
    elif view == "Every metric":
        _every_metric(selection)
    elif gain:
        # The Gallery has all the sidebar's images, so it cannot show a comparison on some.
        open_gallery = (
            partial(navigation.go, "gallery") if gain.comparison.before == selection.before else None
        )
        if view == "Cost":
            cost_view.show(gain.comparison, open_gallery)
        elif view == "Average precision":
            verdict.average_precision(gain)
        elif view == "Each predicate":
            _each_predicate(gain.comparison, open_gallery)
        else:
            verdict.show(gain, open_gallery)
    ui.provenance(selection.after)


def _verdict(selection: Selection) -> Gain:
    pin = selection.view.baseline
    baseline = selection.of(pin).after if pin else selection.before
    before, after = on_shared_images(baseline, selection.after)
    if reason := why_not_comparable(before, after):
        raise InputError(f"{reason} So the pinned baseline is not used. Pin another, or unpin it.")
    gain = Gain(Comparison(before, after, selection.view.relatives))
    st.markdown(
        f"#### {wait_for(('verdict', before, after), 'Comparing', lambda: gain.verdict)}", anchors=False
    )
    ui.sides(before, after)
    if before == after:
        st.info(
            "This is the baseline itself. Once it is pinned, choose another run or setting in the sidebar."
        )
    if before != selection.before:
        st.info(
            f"These runs are scored on different images. They are compared on the {len(after.scenes):,} that they "
            "share, and the other pages keep the unadjusted baseline."
        )
    return gain


def _each_predicate(comparison: Comparison, open_gallery: Callable[..., None] | None) -> None:
    frame = comparison.per_predicate()
    ui.section(
        "Change in each predicate's recall",
        f"Click a bar to see the triplets that were fixed or broken. {HELP['support']}",
    )
    on_click = open_gallery and (lambda name: open_gallery(predicate=name, status=CHANGED))
    ui.chart(bars.change_per_predicate(frame, "points of recall"), "change", on_click)
    with st.container(horizontal=True, gap="medium"):
        for status in STATUSES[2:0:-1]:
            label = f"**{frame[status].sum():,}** triplets {status}"
            if open_gallery:
                navigation.link("gallery", f"{label} →", status=status)
            else:
                st.markdown(label, width="content")
    if controls.toggle("Show each predicate's values", "table"):
        ui.table(frame)


def _every_metric(selection: Selection) -> None:
    sides = {"before": selection.before, "after": selection.after}
    if selection.view.baseline:  # the verdict may be on fewer images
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
