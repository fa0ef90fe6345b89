import streamlit as st

from sgg_core.analysis import estimators, neighbours
from sgg_core.analysis.confusion import mistakes_of
from sgg_core.analysis.predicates import recall_by_method
from sgg_core.analysis.search import Query
from sgg_core.debias.label_frequency import MOMENTUM
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.evaluation.intervals import TRUSTED_SUPPORT
from sgg_core.figures import bars
from sgg_core.figures.style import SIDES

from ..state import navigation
from ..state.selection import Selection
from ..widgets import cards, ui
from ..widgets.glossary import HELP
from ..widgets.pickers import pick_predicate


def show(selection: Selection) -> None:
    ui.header("One predicate", "How common it is, how each method does on it, and what it is mixed up with.")
    before, after, run = selection.before, selection.after, selection.run
    predicate = pick_predicate(run.vocabulary, run.counts)
    name = run.vocabulary.predicates[predicate]
    _tiles(selection, predicate)
    ui.sides(before, after)

    methods, population = st.columns(2, gap="medium")
    with population:
        alpha = run.alpha or PAPER_ALPHA
        ui.section(f"Its population at α {alpha}", HELP["populations"])
        ui.table(neighbours.members_of(run, before, predicate, alpha))
    taken_for, taken_as = mistakes_of(after, predicate)
    left, right = st.columns(2, gap="medium")
    with left:
        ui.section("It is mistaken for", "After the adjustment. Click a bar to see the triplets.")
        chart = bars.ranked(taken_for, "triplets", 6)
        ui.chart(chart, "mistaken-for", lambda said: navigation.go("gallery", predicate=name, after=said))
    with right:
        ui.section("Mistaken for it", "After the adjustment. Click a bar to see the triplets.")
        chart = bars.ranked(taken_as, "triplets", 6)
        ui.chart(chart, "mistaken-as", lambda true: navigation.go("gallery", predicate=true, after=name))
    ui.section("Examples")
    cards.show(selection, cards.find(selection, Query(predicate=name))[:4])
    navigation.link("gallery", "All of them in the gallery →", predicate=name)
    ui.provenance(after)
    with methods:  # last, since the first time it takes longest
        ui.section(
            "Recall by method",
            "On this model. The sidebar's method as it is set, the others at their defaults.",
        )
        chart = bars.sideways(
            recall_by_method(after, predicate), after.metric_name("recall"), {"recall": SIDES["after"]}
        )
        ui.chart(chart, "methods")


def _tiles(selection: Selection, predicate: int) -> None:
    row = selection.comparison.per_predicate().loc[predicate]
    momentum = selection.setting.values.get(MOMENTUM.name, MOMENTUM.default)
    estimator, frequencies = next(iter(estimators.frequencies(selection.run, momentum).items()))
    count, support, recall, frequency = st.columns(4)
    count.metric(
        f"In {selection.run.counted_in}",
        f"{row['count']:,} · {row['group']}",
        help=HELP["groups"],
        border=True,
        height="stretch",
    )
    support.metric("Scored images", f"{row['images']:,}", help=HELP["support"], border=True, height="stretch")
    recall.metric(
        selection.after.metric_name("Recall"),
        f"{row['after']:.1f}",
        f"{row['change']:+.1f}",
        delta_description=f"from {row['before']:.1f}",
        border=True,
    )
    frequency.metric(
        f"Label frequency ({estimator})",
        f"{frequencies[predicate]:.3f}",
        help=HELP["label frequency"],
        border=True,
        height="stretch",
    )
    if row["images"] < TRUSTED_SUPPORT:
        st.warning(f"Only {row['images']} scored images hold this predicate: too few to trust its recall.")
