import numpy as np
import streamlit as st

from sgg_core.analysis import confusion
from sgg_core.figures import bars, heatmaps

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui

SIDES = {"Before": "before", "After": "after", "Change": "moved"}  # the Gallery's filter for each


def show(selection: Selection) -> None:
    ui.header(
        "Confusion",
        "Each ground-truth triplet is counted in the row of its true predicate, and in the column of the "
        "predicate that the model scores highest for its pair. The diagonal is right, and a strongly coloured "
        "column is a predicate that swallows others. Click a cell to see its triplets. If the matrix does "
        "not fit, drag it to reach the rarer predicates.",
    )
    before, after = selection.before, selection.after
    ui.sides(before, after)
    with st.container(horizontal=True, gap="medium"):
        side = controls.views("side", list(SIDES), default="After")
        unit = controls.views("unit", list(confusion.NORMALISATIONS), "Normalisation")
    _matrix(selection, side, unit)

    pairs, kinds = st.columns([2, 3], gap="medium")
    with pairs:
        ui.section("Most confused", "These are counts of ground-truth triplets.")
        ui.table(confusion.most_confused(before, after), 320)
    with kinds:
        ui.section(
            "What the model predicts instead",
            "This is the TsCM paper's breakdown. Its head is the five commonest predicates, and its tail is all "
            "the others. A similar predicate is one in the true predicate's population of five.",
        )
        chart = bars.sideways(confusion.false_predictions(before, after), "% of ground-truth triplets")
        ui.chart(chart, "answers")
    ui.provenance(after)


def _matrix(selection: Selection, side: str, unit: str) -> None:
    axis, names = confusion.NORMALISATIONS[unit], selection.run.vocabulary.predicates
    old, new = confusion.confusion_matrix(selection.before), confusion.confusion_matrix(selection.after)
    if side == "Change":
        values = confusion.normalised(new, axis) - confusion.normalised(old, axis)
        left, entered = confusion.confusion_moves(selection.before, selection.after)
        behind = left + entered
    else:
        behind = old if side == "Before" else new
        values = confusion.normalised(behind, axis)

    def describe(cell: tuple[int, int]) -> str:
        if side == "Change":
            change = f"{values[cell]:+,}" if axis is None else f"{values[cell]:+.1f} points"
            return f"{change}<br>{behind[cell]:,} triplets: {left[cell]:,} left and {entered[cell]:,} entered"
        return (
            f"{behind[cell]:,} triplets"
            if axis is None
            else f"{values[cell]:.1f}%, {behind[cell]:,} triplets"
        )

    def open_cell(cell: list[int]) -> None:
        if behind[cell[0], cell[1]]:
            navigation.go("gallery", predicate=names[cell[0]], **{SIDES[side]: names[cell[1]]})

    cells = np.argwhere((behind > 0) | (values != 0)).tolist()
    details = {(true, predicted): describe((true, predicted)) for true, predicted in cells}
    title = "triplets" if axis is None else f"{unit} (%)"
    matrix = heatmaps.confusion(values, details, names, selection.run.counts, title)
    ui.chart(heatmaps.in_window(matrix), "confusion", open_cell)
    if left_out := int(((selection.before if side == "Before" else selection.after).said < 0).sum()):
        st.caption(
            f"{left_out:,} ground-truth triplets are not in the matrix, since their pair has no prediction, or "
            "one with a predicate that the dataset lacks."
        )
    if len(names) > heatmaps.MOST_CONFUSED:
        st.caption(
            f"The matrix shows the {heatmaps.MOST_CONFUSED} commonest of the {len(names):,} predicates."
        )
