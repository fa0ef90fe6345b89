"""What debiasing costs in precision."""

from collections.abc import Callable
from math import isnan

import pandas as pd
import streamlit as st

from sgg_core.analysis.comparison import Comparison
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
from . import controls, ui
from .glossary import HELP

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


def show(comparison: Comparison, open_gallery: Callable[..., None] | None) -> None:
    hint = " Click one to see its pairs." if open_gallery else ""
    st.markdown(
        "Recall never punishes a wrong guess, so a setting can buy mR by predicting rare predicates everywhere. "
        f"A point far above the line is predicted much more often than it is true.{hint}"
    )
    before, after = comparison.before, comparison.after
    predicted_as = open_gallery and (lambda name, side: open_gallery(pairs=True, **{side: name}))
    old, new = predicate_costs(before), predicate_costs(after)
    if not (old["predicted"].any() and new["predicted"].any()):
        raise InputError("No annotated pair is among the predictions, so there is no precision to show.")
    _tiles(old, new)
    ui.chart(curves.predicted_against_true(old, new), "excess", predicted_as, by_series=True)
    st.caption(f"This view counts annotated pairs, and the others count annotations. {HELP['pairs']}")
    if overused := [f"*{ui.plain(name)}* ({times:.1f}×)" for name, times in most_overused(new).items()]:
        st.markdown(f"The most overpredicted are {', '.join(overused)}.")
    else:
        st.markdown("No predicate is predicted more than twice as often as it is true.")

    if controls.views("chart", ["Precision", "Share of the top k"]) == "Precision":
        st.caption(f"{HELP['precision']} The annotations are incomplete, so the real precision is higher.")
        frame = new.assign(before=old["precision"], after=new["precision"])
        chart = bars.per_predicate(frame, "precision on annotated pairs (%)")
        ui.chart(chart, "precision", predicted_as, by_series=True)
    else:
        st.caption("This is each predicate's share of all the top k triplets, on annotated pairs or not.")
        frame = predicate_frame(after, before=top_k_shares(before), after=top_k_shares(after))
        chart = bars.per_predicate(frame, f"% of the top {after.k}", logarithmic=True)
        ui.chart(chart, "shares", lambda name: navigation.go("predicate", focus=name))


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
