from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from sgg_core.analysis.comparison import SOURCES
from sgg_core.analysis.misses import MISSES
from sgg_core.analysis.search import OUTCOMES, Query, counted_side

from ..state import navigation, session
from ..state.selection import Selection
from ..widgets import cards, controls, ui
from ..widgets.glossary import HELP

PER_PAGE = 12


def show(selection: Selection) -> None:
    ui.header(
        "Gallery",
        "These are the ground-truth triplets behind any number in the app, with what was predicted for each. "
        "Those with a photo come first.",
    )
    filters, switches = st.container(gap="xsmall"), st.container(horizontal=True, vertical_alignment="center")
    with switches:
        training = controls.views("among", ["Scored", "Training"], "Images") == "Training"
        with_photo = controls.toggle("Has a photo", "photo")
        unknown = training or selection.after.zero_shot is None
        zero_shot = controls.toggle("Zero-shot", "unseen", help=HELP["zero-shot"], disabled=unknown)
        one_a_pair = controls.toggle("Each pair once", "pairs", help=HELP["pairs"], disabled=training)
        st.button("Clear all", icon=":material/filter_alt_off:", on_click=_clear)
    with filters:
        query = Query(**_filters(selection, training), zero_shot=zero_shot, one_a_pair=one_a_pair)
    triplets = cards.find(selection, query, training, with_photo)
    if not len(triplets):
        st.info("No triplet fits these filters. Clear one to see more.")
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(_count(selection, query, triplets, training), width="content")
        if query.predicate:
            navigation.link("predicate", f"About *{ui.plain(query.predicate)}* →", focus=query.predicate)
        pages = -(-len(triplets) // PER_PAGE)
        page = controls.number(controls.PAGINATION, 1, pages, 1)
        st.pagination(pages, **controls.bound("page", page, lambda new: session.choose(page=new)))
    cards.show(selection, triplets[(page - 1) * PER_PAGE :][:PER_PAGE], training)
    if not training:
        ui.sides(selection.before, selection.after)


def _filters(selection: Selection, training: bool) -> dict[str, Any]:
    vocabulary = selection.training.vocabulary
    classes, predicates = sorted(vocabulary.objects), sorted(vocabulary.predicates)
    of_ground_truth: dict[str, tuple[str, str, Sequence[str]]] = {  # label, name in the address, options
        "subject": ("Subject", "subject", classes),
        "predicate": ("True predicate", "predicate", predicates),
        "object": ("Object", "object", classes),
        "either_end": ("Subject or object", "either", classes),
    }
    of_predictions: dict[str, tuple[str, str, Sequence[str]]] = {
        "status": ("Outcome", "status", list(reversed(OUTCOMES))),
        "source": ("Fixed from, or broken to", "said", list(SOURCES)),
        "predicted_before": ("Predicted before", "before", predicates),
        "predicted_after": ("Predicted after", "after", predicates),
        "predicted_once": ("Changed to or from", "moved", predicates),
        "miss_before": ("Why it was missed before", "miss-before", MISSES),
        "miss": ("Why it is missed after", "miss", MISSES),
    }
    chosen, places = {}, [*st.columns([4, 4, 4, 4, 4, 5]), *st.columns([4, 4, 4, 5, 5])]
    for place, (field, (label, key, options)) in zip(places, (of_ground_truth | of_predictions).items()):
        with place:
            named = {"format_func": lambda name: SOURCES.get(name, name)} if field == "source" else {}
            disabled = training and field in of_predictions
            chosen[field] = controls.optional(label, key, options, disabled=disabled, **named)
    return chosen


def _count(selection: Selection, query: Query, triplets: np.ndarray, training: bool) -> str:
    total = len(triplets)
    if query.one_a_pair and not training:
        side = counted_side(query, selection.comparison)
        right = int(side.trial.is_true_of_pair(side.said)[triplets].sum())
        return f"**{total:,}** pairs: {right:,} predicted right and {total - right:,} wrong"
    if query.predicted_once and not training:
        label, name = selection.run.vocabulary.predicates.index(query.predicted_once), query.predicted_once
        entered = int((selection.after.said[triplets] == label).sum())
        return f"**{total:,}** triplets: {total - entered:,} changed from *{ui.plain(name)}* and {entered:,} to it"
    return f"**{total:,}** triplet" if total == 1 else f"**{total:,}** triplets"


def _clear() -> None:
    session.move_to(session.view().on("gallery", {}))
