import streamlit as st

from sgg_core.analysis import neighbours
from sgg_core.analysis.feature_map import feature_map
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.figures import maps

from ..state import navigation, session
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.glossary import HELP
from ..widgets.pickers import pick_predicate


def show(selection: Selection) -> None:
    ui.header(
        "Populations",
        "TsCM trains each predicate against its *population*: the α predicates whose boxes lie most like its own. "
        "An arrow leads from a predicate to each member; click a node to see its triplets.",
    )
    before, run = selection.before, selection.run
    alpha = run.alpha or PAPER_ALPHA
    if not run.alpha:
        st.info(
            f"This model was trained without populations. Those of the paper's α, {PAPER_ALPHA}, are shown."
        )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        predicate = pick_predicate(run.vocabulary, run.counts)
        view = controls.views("view", ["Graph", "Feature map"])
    names, members = run.vocabulary.predicates, neighbours.members_of(run, before, predicate, alpha)
    if view == "Graph":
        places = neighbours.population_layout(run.populations, alpha)
        graph = maps.population_graph(places, run.populations.members(alpha), names, run.counts, predicate)
        ui.chart(graph, "populations", lambda name: navigation.go("gallery", predicate=name))
    else:
        _feature_map(selection, [names[predicate], *members["member"]])

    table, held = st.columns([3, 2], gap="medium")
    with table:
        ui.section(
            f"The population of *{ui.plain(names[predicate])}*",
            f"{HELP['populations']} The loss margin is what P-Loss adds to the member's logit when this "
            "predicate is true: the log of how much commoner the member is.",
        )
        two_places = st.column_config.NumberColumn(format="%.2f")
        ui.table(members, **{"distance": two_places, "loss margin": two_places})
    with held:
        ui.section("Do populations hold the real mistakes?", f"The mistakes of {ui.plain(before.label)}.")
        shares = neighbours.confusion_held(run, before, alpha)
        own = shares[shares.index == predicate]
        for column, label, rows in zip(st.columns(2), ("This predicate", "Mean of all"), (own, shares)):
            value, chance = (f"{rows[name].mean():.0f}%" if len(rows) else "–" for name in ("held", "chance"))
            column.metric(
                label, value, border=True, help="The share of its mistakes that are in its population."
            )
            column.caption(f"By chance: {chance}" if len(rows) else "It is never mistaken here.")


def _feature_map(selection: Selection, highlighted: list[str]) -> None:
    points = feature_map(selection.training)
    umap = session.task(("umap", selection.training.fingerprint), points.umap)
    if ready := umap.done():
        st.caption("UMAP of the relationship features ψ. A point is a kind of triplet; click one to see it.")
    else:
        st.caption("PCA of the relationship features ψ. UMAP is on its way, and takes about a minute, once.")
        ui.follow(umap, "Working out UMAP")
    ui.chart(
        maps.feature_points(points.kinds, umap.result() if ready else points.pca(), highlighted),
        "features",
        lambda names: navigation.go(
            "gallery", among="Training", subject=names[0], predicate=names[1], object=names[2]
        ),
    )
