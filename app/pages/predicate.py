from functools import partial
from math import isnan
from typing import Any

import streamlit as st

from sgg_core.analysis import estimators
from sgg_core.analysis.comparison import recall_by_method
from sgg_core.analysis.confusion import members_of, mistakes_of
from sgg_core.analysis.cost import predicate_costs
from sgg_core.analysis.search import Query
from sgg_core.debias.label_frequency import DLFE, MOMENTUM
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.evaluation.intervals import TRUSTED_SUPPORT
from sgg_core.figures import bars
from sgg_core.figures.style import SIDES
from sgg_core.runs.evaluation import Evaluation

from ..state import navigation
from ..state.selection import Selection
from ..widgets import cards, ui
from ..widgets.controls import pick_predicate
from ..widgets.glossary import HELP


def show(selection: Selection) -> None:
    ui.header(
        "One predicate",
        "See how common a predicate is, how each method does on it, and what it is mixed up with.",
    )
    before, after, run = selection.before, selection.after, selection.run
    predicate = pick_predicate(run.vocabulary, run.counts)
    name = run.vocabulary.predicates[predicate]
    _tiles(selection, predicate)
    ui.sides(before, after)

    methods, population = st.columns(2, gap="medium")
    with population:
        alpha = run.alpha or PAPER_ALPHA
        ui.section(f"Its population at α {alpha}", HELP["populations"])
        ui.table(members_of(run, before, predicate, alpha, selection.view.populations))
    _mistakes(after, predicate)
    ui.section("Examples")
    cards.show(selection, cards.find(selection, Query(predicate=name))[:4])
    navigation.link("gallery", "All of them in the gallery →", predicate=name)
    ui.provenance(after)
    with methods:  # last, since the first time it takes longest
        ui.section(
            "Recall by method",
            "The sidebar's method is as it is set there, and the others are at their defaults.",
        )
        st.caption(f"Each of these starts from the scores of **{ui.plain(run.label)}**.")
        chart = bars.sideways(
            recall_by_method(after, predicate), after.metric_name("recall"), {"recall": SIDES["after"]}
        )
        ui.chart(chart, "methods")


def _tiles(selection: Selection, predicate: int) -> None:
    row, run = selection.comparison.per_predicate().loc[predicate], selection.run
    tile = partial(st.metric, border=True, height="stretch")
    count, recall, precision, frequency = st.columns(4)
    with count:
        tile(f"Triplets in {run.counted_in} ({row['group']})", f"{row['count']:,}", help=HELP["groups"])
    with recall:
        tile(
            selection.after.metric_name("Recall"),
            **_change(row["before"], row["after"]),
            help=HELP["R of one"],
        )
    with precision:
        sides = (
            predicate_costs(side)["precision"][predicate] for side in (selection.before, selection.after)
        )
        tile("Precision", **_change(*sides), help=HELP["precision"])
    if run.has_probabilities:
        momentum = selection.setting.values.get(MOMENTUM.name) if selection.setting.method is DLFE else None
        estimates = estimators.label_frequencies(run, momentum or MOMENTUM.default)
        estimator, estimate = next(iter(estimates.items()))
        with frequency:
            tile(
                f"Label frequency ({estimator})",
                f"{estimate.frequency[predicate]:.3f}",
                help=HELP["label frequency"],
            )
    if row["images"] < TRUSTED_SUPPORT:
        st.warning(f"It occurs in only {row['images']} of the scored images, too few to trust its recall.")
    else:
        st.caption(f"It occurs in {row['images']:,} of the scored images.")


def _change(before: float, after: float) -> dict[str, Any]:
    """A predicate that is never predicted has no precision."""
    if isnan(before) or isnan(after):
        return {"value": "–" if isnan(after) else f"{after:.1f}"}
    return {
        "value": f"{after:.1f}",
        "delta": f"{after - before:+.1f}",
        "delta_description": f"from {before:.1f}",
    }


def _mistakes(after: Evaluation, predicate: int) -> None:
    name, open_gallery = after.run.vocabulary.predicates[predicate], partial(navigation.go, "gallery")
    charts = [
        ("It is mistaken for", "mistaken-for", lambda other: open_gallery(predicate=name, after=other)),
        ("Mistaken for it", "mistaken-as", lambda other: open_gallery(predicate=other, after=name)),
    ]
    columns = st.columns(2, gap="medium")
    for column, frame, (title, key, on_click) in zip(columns, mistakes_of(after, predicate), charts):
        with column:
            ui.section(title, "These are counted after the adjustment. Click a bar to see its triplets.")
            if frame.empty:
                st.caption("There is no such mistake.")
            else:
                ui.chart(bars.ranked(frame, "triplets", 6), key, on_click)
