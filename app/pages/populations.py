import streamlit as st

from sgg_core.analysis.confusion import confusion_held, members_of, mistakes_of
from sgg_core.analysis.feature_map import feature_map
from sgg_core.debias.populations import KINDS, PAPER_ALPHA
from sgg_core.figures import maps
from sgg_core.support import background

from ..state import navigation
from ..state.selection import Selection
from ..widgets import controls, ui
from ..widgets.controls import pick_predicate

MEANINGS = {
    "psi": ("ψ, as in the paper", "These are the predicates whose subject and object boxes lie most alike."),
    "context": ("Context", "These are the predicates that most often join the same two object classes."),
}
VERDICTS = {  # by whether ψ, and whether context, puts the commonest mistake in the population
    (True, True): "Both populations hold it.",
    (False, True): "The two join the same classes, so context finds it. "
    "ψ does not, since the boxes of other predicates lie more alike.",
    (True, False): "Their boxes lie alike, so ψ finds it. Context does not.",
    (False, False): "Neither population holds it, so P-Loss does nothing about this mistake.",
}
MARGIN = (
    "P-Loss adds the margin to a member's logit when this predicate is true. It is the logarithm of how much "
    "commoner the member is."
)


def show(selection: Selection) -> None:
    ui.header(
        "Populations",
        "P-Loss trains each predicate against its *population*, the α predicates that are most like it. That "
        "helps only if the population holds the predicates that it is really mistaken for. There are two ways "
        "to find populations, and the sidebar chooses between them.",
    )
    run = selection.run
    alpha = run.alpha or PAPER_ALPHA
    if not run.alpha:
        st.info(f"There are no populations at α 0, so those of the paper's α, {PAPER_ALPHA}, are shown.")
    mistaken = confusion_held(run, selection.before, alpha).index.tolist()
    predicate = pick_predicate(run.vocabulary, run.counts, mistaken)
    st.markdown(_explanation(selection, predicate, alpha))
    for column, kind in zip(st.columns(2, gap="medium"), KINDS):
        with column:
            _population(selection, predicate, alpha, kind)
    st.caption(
        f"The populations were found in {ui.plain(run.populations_source)}, and the mistakes are those of "
        f"{ui.plain(selection.before.label)}. {MARGIN}"
    )

    kind, names = selection.view.populations, run.vocabulary.predicates
    if controls.views("view", ["Graph", "Feature map"]) == "Graph":
        st.caption(
            f"This graph has all the {KINDS[kind]}. An arrow leads from a predicate to each member of its "
            "population. Click a predicate to see its triplets."
        )
        populations = run.populations_of(kind)
        places = maps.population_layout(populations, alpha)
        graph = maps.population_graph(places, populations.members(alpha), names, run.counts, predicate)
        ui.chart(graph, "populations", lambda name: navigation.go("gallery", predicate=name))
    else:
        members = members_of(run, selection.before, predicate, alpha, kind)
        _feature_map(selection, [names[predicate], *members["member"]])


def _explanation(selection: Selection, predicate: int, alpha: int) -> str:
    name = ui.plain(selection.run.vocabulary.predicates[predicate])
    mistakes, _ = mistakes_of(selection.before, predicate)
    if mistakes.empty:
        return f"The baseline never mistakes *{name}* for another predicate here."
    label, (rival, count) = mistakes.index[0], mistakes.iloc[0]
    held = {kind: selection.run.populations_of(kind).members(alpha)[predicate, label] for kind in KINDS}
    verdict = VERDICTS[held["psi"], held["context"]]
    total = mistakes["count"].sum()
    return f"*{name}* is most often mistaken for *{ui.plain(rival)}*, in {count:,} of {total:,} mistakes. {verdict}"


def _population(selection: Selection, predicate: int, alpha: int, kind: str) -> None:
    (title, meaning), run = MEANINGS[kind], selection.run
    ui.section(
        f"{title} :blue-badge[in the sidebar]" if kind == selection.view.populations else title, meaning
    )
    shares = confusion_held(run, selection.before, alpha, kind)
    if predicate in shares.index:
        st.markdown(
            f"It holds **{shares['held'][predicate]:.0f}%** of this predicate's mistakes. The mean over the "
            f"predicates that are ever mistaken is **{shares['held'].mean():.0f}%**, where chance would "
            f"give {shares['chance'].mean():.0f}%."
        )
    two_places = st.column_config.NumberColumn(format="%.2f")
    members = members_of(run, selection.before, predicate, alpha, kind)
    ui.table(members, **{"distance": two_places, "loss margin": two_places})


def _feature_map(selection: Selection, highlighted: list[str]) -> None:
    points = feature_map(selection.training)
    projection = controls.views("projection", ["PCA", "UMAP"], "Projection")
    st.caption(
        f"This is a {projection} map of the relationship features ψ. Each point is a kind of triplet, and a "
        "click opens its training triplets."
    )
    if projection == "PCA":
        places = points.pca()
    else:
        if (key := f"umap-{selection.training.fingerprint}") not in st.session_state:
            st.session_state[key] = background.start(key, points.umap)
        if not (umap := st.session_state[key]).done():
            ui.follow(umap, "Working out UMAP. The first time takes about a minute.")
            return
        if failure := umap.exception():
            st.caption(f"UMAP could not be worked out. {ui.plain(failure)}")
            return
        places = umap.result()

    def open_kind(names: list[str]) -> None:
        navigation.go("gallery", among="Training", subject=names[0], predicate=names[1], object=names[2])

    ui.chart(maps.feature_points(points.kinds, places, highlighted), "features", open_kind)
