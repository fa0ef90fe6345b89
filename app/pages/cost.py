from math import isnan

import pandas as pd
import streamlit as st

from sgg_core.analysis.cost import (
    most_overused,
    overall_cost,
    predicate_costs,
    shared_precisions,
    top_k_shares,
)
from sgg_core.analysis.counts import predicate_frame
from sgg_core.errors import InputError
from sgg_core.figures import bars, curves

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.glossary import HELP

TILES = {  # label, unit and help
    "precision": (
        "Precision",
        "%",
        "The share of annotated pairs whose best predicate is annotated on them.",
    ),
    "mean precision": (
        "Mean precision",
        "%",
        f"{HELP['precision']} This is its mean over those that both sides predict.",
    ),
    "tail excess": (
        "Tail excess",
        "×",
        "How many times a tail predicate is predicted for each time that one is true.",
    ),
}


def show(selection: Selection) -> None:
    ui.header(
        "The cost of debiasing",
        "Recall never punishes a wrong guess, so a setting can buy mR by predicting rare predicates everywhere. "
        "A point far above the line is predicted much more often than it is true. Click one to see its pairs.",
    )
    before, after = selection.before, selection.after
    ui.sides(before, after)
    old, new = predicate_costs(before), predicate_costs(after)
    if not (old["predicted"].any() and new["predicted"].any()):
        raise InputError("No annotated pair is among the predictions, so there is no precision to show.")
    _tiles(old, new)
    ui.chart(curves.predicted_against_true(old, new), "excess", _predicted_as, by_series=True)
    st.caption(f"This page counts annotated pairs, and the other pages count annotations. {HELP['pairs']}")
    if overused := [f"*{ui.plain(name)}* ({times:.1f}×)" for name, times in most_overused(new).items()]:
        st.markdown(f"The most overpredicted are {', '.join(overused)}.")
    else:
        st.markdown("No predicate is predicted more than twice as often as it is true.")

    if controls.views("view", ["Precision", "Share of the top k"]) == "Precision":
        st.caption(f"{HELP['precision']} The annotations are incomplete, so the real precision is higher.")
        frame = new.assign(before=old["precision"], after=new["precision"])
        chart = bars.per_predicate(frame, "precision on annotated pairs (%)")
        ui.chart(chart, "precision", _predicted_as, by_series=True)
    else:
        st.caption("This is each predicate's share of all the top k triplets, on annotated pairs or not.")
        frame = predicate_frame(after, before=top_k_shares(before), after=top_k_shares(after))
        chart = bars.per_predicate(frame, f"% of the top {after.k}", logarithmic=True)
        ui.chart(chart, "shares", lambda name: navigation.go("predicate", focus=name))
    ui.provenance(after)


def _tiles(old: pd.DataFrame, new: pd.DataFrame) -> None:
    was, now, shared = overall_cost(old), overall_cost(new), shared_precisions(old, new)
    was["mean precision"], now["mean precision"] = shared.mean()
    for column, (name, (label, unit, text)) in zip(st.columns(3), TILES.items()):
        if isnan(now[name]):
            column.metric(label, "–", help=text, border=True, height="stretch")
            continue
        change, start = f"{now[name] - was[name]:+.1f}", f"from {was[name]:.1f}{unit}"
        value, colour = f"{now[name]:.1f}{unit}", "normal" if unit == "%" else "off"
        column.metric(label, value, change, colour, delta_description=start, help=text, border=True)  # type: ignore[arg-type]
    left_out = ", ".join(new["predicate"].drop(shared.index))
    st.caption(
        f"Mean precision is over the {len(shared)} of {len(new)} predicates that are predicted both before "
        f"and after. Before predicts {old['precision'].count()}, and after predicts {new['precision'].count()}.",
        help=f"It leaves out {ui.plain(left_out)}." if left_out else None,
    )


def _predicted_as(name: str, side: str) -> None:
    navigation.go("gallery", pairs=True, **{side: name})
