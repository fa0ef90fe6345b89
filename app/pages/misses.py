import pandas as pd
import streamlit as st

from sgg_core.analysis.misses import miss_prices
from sgg_core.figures import bars

from ..state import navigation
from ..state.selection import Selection
from ..widgets import ui

MEANINGS = """\
Each miss gets the first cause that holds.

| Cause | Meaning |
| --- | --- |
| object not found | No predicted box overlaps its subject, or its object, by half. |
| object mislabelled | The boxes are there, under another class. |
| pair ranked below k | The triplet is predicted, but too low in its image, or its pair was dropped. |
| another true predicate of the pair | The pair has several true predicates, and offers only one. |
| wrong predicate: head | It says one of the five commonest predicates. |
| wrong predicate: similar tail | It says another predicate, in the true one's population of five. |
| wrong predicate: dissimilar tail | It says any other predicate. |
"""


def show(selection: Selection) -> None:
    ui.header(
        "Why it was missed",
        "Every miss has one cause. A bar is the points gained if all misses of that kind became hits, so the bars "
        "and today's figure add up to 100. Click one to see the misses that remain.",
    )
    before, after = selection.before, selection.after
    ui.sides(before, after)
    prices = {"before": miss_prices(before), "after": miss_prices(after)}
    for column, name in zip(st.columns(2), ("R", "mR")):
        with column:
            ui.section(f"{after.metric_name(name)} is {after.headline[name]:.1f}")
            frame = pd.DataFrame({side: price[name] for side, price in prices.items()})
            chart = bars.sideways(frame, f"points of {name} to gain")
            ui.chart(chart, f"misses-{name}", lambda cause: navigation.go("gallery", miss=cause))
    if not after.trial.tally.support.all():
        st.caption("Predicates with no true triplet count 0 in mR, so its bars add up to less.")
    counts, meanings = st.columns([2, 3], gap="medium")
    with counts:
        ui.section("Missed triplets")
        ui.table(
            pd.DataFrame({side: price["triplets"] for side, price in prices.items()}).reset_index(
                names="cause"
            )
        )
    meanings.markdown(MEANINGS)
    ui.provenance(after)
