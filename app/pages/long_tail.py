import streamlit as st

from sgg_core.analysis import long_tail
from sgg_core.data.scenes import Scenes
from sgg_core.figures import bars

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.glossary import HELP
from ..widgets.pickers import pick_predicate

SHOWN = 50


def show(selection: Selection) -> None:
    ui.header(
        "Long tail",
        "A few predicates make up most of the labels, and a model learns to say little else. "
        "Bars are counts, commonest first; click one to see its triplets.",
    )
    scenes = selection.training
    shares = long_tail.concentration(scenes)
    tiles = [
        (
            "Top five predicates",
            shares["top five"],
            "Their share of all triplets. They are TsCM's head.",
        ),
        ("Head", shares["head"], f"Its share of all triplets. {HELP['groups']}"),
        ("Tail", shares["tail"], f"Its share of all triplets. {HELP['groups']}"),
        (
            "Kinds of triplet seen once",
            shares["seen once"],
            "A kind is a subject class, predicate and object class.",
        ),
    ]
    for column, (label, value, text) in zip(st.columns(4), tiles):
        column.metric(label, f"{value:.1f}%", help=text, border=True)
    _counts(scenes)

    ui.section("What a predicate joins")
    predicate = pick_predicate(scenes.vocabulary, scenes.predicate_counts)
    name = scenes.vocabulary.predicates[predicate]
    for column, end, frame in zip(
        st.columns(2), ("subject", "object"), long_tail.partners(scenes, predicate)
    ):
        with column:
            ui.chart(
                bars.ranked(frame, f"triplets with this {end}"),
                end,
                lambda thing, end=end: _gallery(predicate=name, **{end: thing}),  # type: ignore[misc]
            )
    source = "training split" if selection.dataset and "train" in selection.dataset.splits else "scored truth"
    st.caption(f"Counted on the {source}: {len(scenes):,} images, {len(scenes.predicates):,} triplets.")


def _counts(scenes: Scenes) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        view = controls.views("counts", ["Predicates", "Objects", "Triplets"])
        logarithmic = controls.toggle("Logarithmic scale", "log")
    if view == "Predicates":
        chart = bars.predicate_counts(long_tail.predicate_counts(scenes), logarithmic)
        ui.chart(chart, "predicates", lambda name: _gallery(predicate=name))
    elif view == "Objects":
        counts = long_tail.object_counts(scenes)
        ui.chart(
            bars.object_counts(counts.head(SHOWN), logarithmic), "objects", lambda name: _gallery(either=name)
        )
        with st.expander(f"All {len(counts):,} object classes"):
            ui.table(counts)
    else:
        chart = bars.triplet_counts(long_tail.triplet_counts(scenes, SHOWN), logarithmic)
        ui.chart(
            chart, "triplets", lambda names: _gallery(**dict(zip(("subject", "predicate", "object"), names)))
        )
        with st.expander("The 1,000 commonest"):
            ui.table(long_tail.triplet_counts(scenes, 1000))


def _gallery(**query: str) -> None:
    navigation.go("gallery", among="Training", **query)
