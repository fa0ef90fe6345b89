import streamlit as st

from sgg_core.analysis.published import published_points
from sgg_core.analysis.story import story
from sgg_core.debias.setting import Setting
from sgg_core.figures import bars, curves
from sgg_core.runs import tuning
from sgg_core.runs.evaluation import Evaluation

from ..state import navigation
from ..state.selection import Selection
from ..widgets import sidebar, ui
from ..widgets.downloads import export_buttons
from ..widgets.factors import factors
from ..widgets.glossary import HELP
from ..widgets.scoreboard import scoreboard
from ..widgets.standard import offer_vg150
from ..widgets.training import offer_standard_training


def show(selection: Selection) -> None:
    st.header("Scene graph models say *on* where they mean *parked on*", anchor=False)
    with st.spinner("Scoring the images. This happens once for each model and dataset."):
        before, after, recall = selection.before, selection.after, selection.comparison.per_predicate()
    facts = story(recall)
    st.markdown(
        f"Before debiasing, this model finds {facts.its_recall:.0f}% of *{ui.plain(facts.commonest)}* and never "
        f"finds **{facts.never_before} of {facts.present}** predicates; after it, **{facts.never_after}**. "
        "Move the sliders in the sidebar to trade recall (R) for mean recall (mR)."
    )
    scoreboard(before, after)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.sides(before, after)
        if selection.simulated:
            offer_vg150()

    ui.section(
        "Recall of each predicate, commonest first", f"Click a bar to see its triplets. {HELP['support']}"
    )
    ui.chart(
        bars.per_predicate(recall, after.metric_name("recall")),
        "recall",
        lambda name: navigation.go("gallery", predicate=name),
    )
    trade_off, groups = st.columns([3, 2], gap="medium")
    with groups:
        ui.section("Head, middle and tail", HELP["groups"])
        ui.chart(bars.sideways(selection.comparison.per_group(), after.metric_name("mR")), "groups")
        _choose_on_validation(after)
    factors(after)

    ui.provenance(after)
    export_buttons(selection)
    if not selection.simulated:
        offer_vg150()
    if selection.source.data:
        offer_standard_training(selection.source.data)
    with trade_off:  # last, since the first time it takes longest
        _trade_off(before, after)


def _trade_off(before: Evaluation, after: Evaluation) -> None:
    ui.section("Each method's trade-off", "Up and to the right is better. Click a point to use that setting.")
    with ui.progress():
        lines = tuning.curves(after)
    published = published_points(after) if after.provenance.standard else None
    ui.chart(
        curves.plane(lines, before, after, published), "plane", lambda key: sidebar.move(Setting.parse(key))
    )


def _choose_on_validation(after: Evaluation) -> None:
    ui.section("Choose on validation", "Tries every slider position on the validation images, at this α.")
    if "val" not in after.run.splits:
        st.caption("There are no validation images. For predictions, import a second file to fit on.")
        return
    goal, scope = st.columns([2, 3])
    metric = goal.selectbox("Highest", ["F", "MR", "mR", "R"], help=f"F: {HELP['F']} MR is their plain mean.")
    any_method = scope.selectbox("Among", ["this method", "all methods"]) == "all methods"
    if st.button("Pick the best setting", type="primary", width="stretch"):
        with ui.progress():
            best = tuning.best_on_validation(after, metric, any_method)
        st.session_state["chosen"] = after.but(best.setting), f"{metric} {best.recalls[metric]:.1f}"
        sidebar.move(best.setting)
    chosen, figure = st.session_state.get("chosen", (None, ""))
    if chosen is after:
        st.caption(f"Chosen on validation, where it gives {figure}.")
