import streamlit as st

from sgg_core.analysis import counts
from sgg_core.data.scenes import Scenes
from sgg_core.figures import bars

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.controls import pick_predicate
from ..widgets.glossary import HELP

SHOWN = 50
TILES = {
    "top five": ("Five commonest", "Their share of all triplets. TsCM calls these five predicates the head."),
    "head": ("Head", f"Its share of all triplets. {HELP['groups']}"),
    "tail": ("Tail", f"Its share of all triplets. {HELP['groups']}"),
    "seen once": (
        "Kinds seen once",
        "A kind of triplet is a subject class, a predicate and an object class.",
    ),
}


def show(selection: Selection) -> None:
    ui.header(
        "Long tail",
        "A few predicates make up most of the labels, so a model learns to predict little else. "
        "The bars are counts, with the commonest first. Click on or above one to see its triplets.",
    )
    scenes = selection.training
    shares = counts.concentration(scenes)
    for column, (name, (label, meaning)) in zip(st.columns(4), TILES.items()):
        column.metric(label, f"{shares[name]:.1f}%", help=meaning, border=True)
    _bars(scenes)

    ui.section("What a predicate joins")
    predicate = pick_predicate(scenes.vocabulary, scenes.predicate_counts)
    name = scenes.vocabulary.predicates[predicate]
    for column, end, frame in zip(st.columns(2), ("subject", "object"), counts.partners(scenes, predicate)):
        with column:
            ui.chart(
                bars.ranked(frame, f"triplets with this {end}"),
                end,
                lambda thing, end=end: _gallery(predicate=name, **{end: thing}),
            )
    source = (
        "training split" if selection.dataset and "train" in selection.dataset.splits else "scored images"
    )
    st.caption(
        f"These counts are of the {source}: {len(scenes):,} images with {len(scenes.predicates):,} triplets."
    )


def _bars(scenes: Scenes) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        view = controls.views("counts", ["Predicates", "Objects", "Triplets"])
        logarithmic = controls.toggle("Logarithmic scale", "log")
    if view == "Predicates":
        chart = bars.predicate_counts(counts.predicate_counts(scenes), logarithmic)
        ui.chart(chart, "predicates", lambda name: _gallery(predicate=name))
    elif view == "Objects":
        frame = counts.object_counts(scenes)
        names = frame["name"].head(SHOWN).tolist()
        triplets = counts.triplets_by_class(scenes)[frame.index]
        hover = [f"{name}, in {count:,} triplets" for name, count in zip(names, triplets)]
        chart = bars.counts(names, frame["count"].head(SHOWN), "objects", logarithmic, names, hover)
        ui.chart(chart, "objects", lambda name: _gallery(either=name))
        with st.expander(f"All {len(frame):,} object classes"):
            ui.table(frame)
    else:
        frame, ends = counts.triplet_counts(scenes, 1000), ["subject", "predicate", "object"]
        kinds = frame[ends].head(SHOWN).to_numpy().tolist()
        chart = bars.counts(
            list(map(" ".join, kinds)), frame["count"].head(SHOWN), "triplets", logarithmic, kinds
        )
        ui.chart(chart, "triplets", lambda kind: _gallery(**dict(zip(ends, kind))))
        with st.expander("The 1,000 commonest"):
            ui.table(frame)


def _gallery(**query: str) -> None:
    navigation.go("gallery", among="Training", **query)
