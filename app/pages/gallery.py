from collections.abc import Iterable
from typing import Any

import streamlit as st

from sgg_core.analysis.comparison import STATUSES
from sgg_core.analysis.misses import MISSES
from sgg_core.analysis.search import Query

from ..state import navigation, session
from ..state.selection import Selection
from ..widgets import cards, controls, ui
from ..widgets.glossary import HELP

PER_PAGE = 12


def show(selection: Selection) -> None:
    ui.header(
        "Gallery",
        "The true triplets behind any number, those with a photo first, and what was predicted for each.",
    )
    vocabulary = selection.training.vocabulary
    things, predicates = sorted(vocabulary.objects), sorted(vocabulary.predicates)
    row = st.columns(4)
    subject = _filter(row[0], "Subject", "subject", things)
    predicate = _filter(row[1], "True predicate", "predicate", predicates)
    object_ = _filter(row[2], "Object", "object", things)
    either = _filter(row[3], "Either end", "either", things)
    outcomes = st.container()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        training = controls.views("among", ["Scored", "Training"], "Images") == "Training"
        with_photo = controls.toggle("Has a photo", "photo")
        unknown = training or selection.after.zero_shot is None
        zero_shot = controls.toggle("Zero-shot", "unseen", help=HELP["zero-shot"], disabled=unknown)
    row = outcomes.columns(4)
    query = Query(
        subject,
        predicate,
        object_,
        either,
        _filter(row[0], "Predicted before", "before", predicates, disabled=training),
        _filter(row[1], "Predicted after", "after", predicates, disabled=training),
        _filter(row[2], "Outcome", "status", reversed(STATUSES), disabled=training),
        _filter(row[3], "Why it is missed", "miss", MISSES, disabled=training),
        zero_shot,
    )
    triplets = cards.find(selection, query, training, with_photo)
    if not len(triplets):
        st.info("No triplet fits. Clear a filter to see more.")
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"**{len(triplets):,}** triplets", width="content")
        if predicate:
            navigation.link("predicate", f"About *{ui.plain(predicate)}* →", focus=predicate)
        if st.session_state.get("searched", (query, training, with_photo)) != (query, training, with_photo):
            session.shown(page=1)
        st.session_state["searched"] = query, training, with_photo
        pages = -(-len(triplets) // PER_PAGE)
        page = controls.number("page", 1, pages, 1)
        st.pagination(pages, **controls.bound("page", page, lambda new: session.choose(page=new)))
    cards.show(selection, triplets[(page - 1) * PER_PAGE :][:PER_PAGE], training)
    if not training:
        ui.sides(selection.before, selection.after)


def _filter(column: Any, label: str, key: str, options: Iterable[str], disabled: bool = False) -> str | None:
    with column:
        return controls.optional(label, key, list(options), disabled=disabled)
