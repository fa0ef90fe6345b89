from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgg_core.debias import METHODS
from sgg_core.evaluation.metrics import metric_name
from sgg_core.runs import tuning
from sgg_core.runs.evaluation import Evaluation

from ..state import session
from ..state.selection import Selection
from ..state.waiting import wait_for
from ..widgets import controls, ui
from ..widgets.downloads import downloads
from ..widgets.factors import factors
from ..widgets.first_look import first_look
from ..widgets.glossary import HELP
from ..widgets.live_view import live_view
from ..widgets.standard import offer_standard_training, offer_vg150

_CHOSEN = "tune-chosen"  # in the session's state: the last pick, and what it gave on validation


def show(selection: Selection) -> None:
    st.container(key="motto").header("Scene graph models say *on* where they mean *parked on*", anchor=False)
    first_look(selection)
    if not selection.run.has_probabilities:
        _about_a_list(selection.after)
    own = st.container()
    live_view(selection)
    _own_metrics(selection, own)
    failures = st.container()
    offer_vg150()
    _choose_on_validation(selection)
    factors(selection.after)
    ui.provenance(selection.after)
    downloads(selection)
    if selection.source.data:
        offer_standard_training(selection.source.data)
    if any(method.rescore for method in METHODS.values()):  # last, since a plug-in's curve takes a while
        sweeping = partial(tuning.failures, selection.after)
        for sentence in wait_for((selection.after, "failures"), "Sweeping your methods", sweeping):
            failures.warning(ui.plain(sentence))


def _own_metrics(selection: Selection, place: DeltaGenerator) -> None:
    """What the protocol reports besides R and mR."""
    sides = selection.before, selection.after
    before, after = wait_for((sides, "own metrics"), "Counting", lambda: [each.own_metrics for each in sides])
    names = [name for name in after if name.partition("@")[2] in ("", str(selection.view.k))]
    if names:
        earlier = {
            name: f"{before[name]:.1f} → " for name in names if name in before and sides[0] != sides[1]
        }
        changes = (f"{ui.plain(name)} {earlier.get(name, '')}**{after[name]:.1f}**" for name in names)
        place.markdown(" · ".join(changes))


def _about_a_list(after: Evaluation) -> None:
    """What recall alone does not tell of a model that only lists triplets."""
    metrics = after.result().metrics

    def listed(names: list[str]) -> str:
        return ", ".join(f"{name} **{metrics[name]:.1f}**" for name in names if name in metrics)

    whole = [metric_name(name, "all", after.graph_constraint) for name in ("P", "R", "F1")]
    lines = [
        "This model lists triplets with no probabilities, so no method applies to it. Over its whole lists, "
        f"precision, recall and F1 are {listed(whole)}."
    ]
    if fair := listed([f"fair-{after.metric_name(name)}" for name in after.headline]):
        lines.append(
            "Near-equal objects let it predict several predicates for one ground-truth pair. With only one "
            f"prediction for each pair, it has {fair}."
        )
    st.info(" ".join(lines))
    st.caption(ui.plain(" ".join(after.run.provenance(after.split).notes)))


def _choose_on_validation(selection: Selection) -> None:
    ui.section(
        "Choose on validation", "This tries every position of the sliders, α too, on the validation images."
    )
    if selection.run.validation_split is None:
        st.caption("There are no validation images. Import predictions on them as the file to fit on.")
        return
    goal, scope, button = st.columns(3, vertical_alignment="bottom")
    with goal:
        help = f"F: {HELP['F']} MR is their plain mean."
        own = ["score_wtd"] if "score_wtd" in selection.after.own_metrics else []
        metric = controls.select("Highest", "highest", ["F", "MR", "mR", "R", *own], help=help)
    with scope:
        any_method = controls.select("Among", "among", ["this method", "all methods"]) == "all methods"
    if button.button("Pick the best setting", type="primary", width="stretch"):
        _pick(selection, metric, any_method)
    view, value = st.session_state.get(_CHOSEN, (None, ""))
    if view == session.view():
        st.caption(f"This setting was chosen on the validation images, where it gives {value}")


def _pick(selection: Selection, metric: str, any_method: bool) -> None:
    after, spec = selection.after, None if selection.why_no_alpha else selection.source
    search = partial(tuning.best_on_validation, after, metric, any_method, spec)
    best = wait_for((after, spec, metric, any_method), "Trying settings on validation", search)
    session.change(alpha=best.alpha or 0, setting=best.setting)
    value = f"{after.metric_name(metric)} {best.recalls[metric]:.1f}"
    st.session_state[_CHOSEN] = session.view(), f"{value}. {ui.plain(' '.join(best.failures))}"
    st.rerun()
