import pandas as pd
import streamlit as st

from sgg_core.analysis.misses import miss_prices
from sgg_core.figures import bars

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui

MEANINGS = """\
Each miss gets the first of these causes that holds.

| Cause | Meaning |
| --- | --- |
| object not found | No predicted box or mask overlaps its subject, or its object, by half. |
| object mislabelled | The objects were found, but one has another class. |
| pair ranked below k | The triplet is predicted but ranks too low in its image, or its pair was dropped. |
| another true predicate of the pair | The pair has several true predicates, and the model prefers another. |
| wrong predicate: head | One of the five commonest predicates is predicted. |
| wrong predicate: similar tail | A rarer predicate is predicted, from the true one's ψ population of five. |
| wrong predicate: dissimilar tail | Any other predicate is predicted. |
| unknown predicate | A list gives the pair a predicate that the dataset lacks. The Aliases page can map it. |
"""
FILTERS = {"before": "miss-before", "after": "miss"}  # the Gallery's, for each side


def show(selection: Selection) -> None:
    ui.header(
        "Why it was missed",
        "Every miss has one cause. A bar shows the points that would be gained if all the misses of that kind "
        "became hits. Click one to see those misses.",
    )
    before, after, names = selection.before, selection.after, selection.run.vocabulary.predicates
    ui.sides(before, after)
    name = controls.optional("Only this predicate", "predicate", sorted(names), width=280)
    if name and name not in names:
        st.info(
            f"This dataset has no predicate called {ui.plain(name)}. Clear the filter, or choose another."
        )
        return
    predicate = names.index(name) if name else None
    prices = {"before": miss_prices(before, predicate), "after": miss_prices(after, predicate)}
    counts = pd.DataFrame({side: price["triplets"] for side, price in prices.items()})

    def open_misses(cause: str, side: str) -> None:
        navigation.go("gallery", predicate=name, **{FILTERS[side]: cause})

    for column, metric in zip(st.columns(2), ("R", "mR")):
        with column:
            ui.section(f"{after.metric_name(metric)} is {after.headline[metric]:.1f}")
            frame = pd.DataFrame({side: price[metric] for side, price in prices.items()})
            chart = bars.sideways(frame, f"points of {metric} to gain")
            ui.chart(chart, f"misses-{metric}", open_misses, by_series=True)
    if name:
        st.caption(f"The bars are the points of R and mR that are lost on *{ui.plain(name)}* alone.")
    elif after.outcome.hit_weights.support.all():
        st.caption("Each side's bars and its metric add up to 100.")
    else:
        st.caption(
            "Each side's bars and its R add up to 100. Those of mR add up to less, since a predicate with no "
            "ground-truth triplet counts 0."
        )
    table, meanings = st.columns([3, 4], gap="medium")
    with table:
        ui.section("Missed triplets")
        ui.table(counts.reset_index(names="cause"))
    meanings.markdown(MEANINGS)
    ui.provenance(after)
