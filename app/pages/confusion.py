import streamlit as st

from sgg_core.analysis import confusion
from sgg_core.figures import bars, heatmaps

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui


def show(selection: Selection) -> None:
    ui.header(
        "Confusion",
        "For each annotated pair, the true predicate (row) against the model's best (column), commonest first. "
        "The diagonal is right, and a dark column is a predicate that swallows others. Click a cell to see it.",
    )
    before, after = selection.before, selection.after
    ui.sides(before, after)
    with st.container(horizontal=True, gap="large"):
        side = controls.views("side", ["Before", "After", "Change"], default="After")
        unit = controls.views("unit", list(confusion.NORMALISATIONS), "Normalisation")
    axis, run = confusion.NORMALISATIONS[unit], after.run
    old, new = (confusion.normalised(confusion.confusion_matrix(each), axis) for each in (before, after))
    values = {"Before": old, "After": new, "Change": new - old}[side]
    ui.chart(
        heatmaps.confusion(
            values,
            run.vocabulary.predicates,
            run.counts,
            unit if axis is None else f"{unit} (%)",
            side == "Change",
        ),
        "confusion",
        lambda cell: navigation.go(
            "gallery", predicate=cell[0], **{"before" if side == "Before" else "after": cell[1]}
        ),
    )
    if len(run.counts) > heatmaps.MOST_CONFUSED:
        st.caption(f"The {heatmaps.MOST_CONFUSED} commonest of {len(run.counts)} predicates.")

    pairs, kinds = st.columns([2, 3], gap="medium")
    with pairs:
        ui.section("Most confused", "True triplets, by what their pair is predicted as.")
        ui.table(confusion.most_confused(before, after), 320)
    with kinds:
        ui.section(
            "What the model says instead",
            "TsCM's breakdown. Its head is the five commonest predicates and its tail all others. "
            "Similar ones are in the true predicate's population of five.",
        )
        ui.chart(bars.sideways(confusion.false_predictions(before, after), "% of annotated pairs"), "answers")
    ui.provenance(after)
