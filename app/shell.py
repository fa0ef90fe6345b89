"""What every page has around it: the menu, the sidebar, progress, and errors as plain messages."""

from dataclasses import replace
from importlib import import_module

import streamlit as st

from sgg_assets import ASSETS
from sgg_core.catalog.training_jobs import Order
from sgg_core.errors import FIELDS, InputError
from sgg_core.models.store import NotTrained
from sgg_core.runs import remarks

from . import routes
from .state import session
from .state.navigation import PAGES, current_page
from .state.selection import Selection
from .state.waiting import wait_for
from .widgets import actions, browser, training, ui
from .widgets.sidebar import sidebar

_ICON = (ASSETS / "icon.svg").read_text()  # one of Streamlit's own would be fetched from Google
_FIELDS = {  # what a refusal calls each option of the commands
    "predictions": "Predictions",
    "fit": "Predictions on other images to fit on",
    "data": "Dataset",
    "mode": "Mode",
    "boxes": "Boxes",
    "frame": "Frame",
    "split": "Split",
    "match": "Match by",
    "protocol": "Protocol",
    "photo-folder": "on the Data page",
    "adjustment": "the Adjustment on Your model's graphs",
    "baseline": "Pin this as the baseline, on Compare",
    "zero-shot": "the zero-shot list of the evaluate command",
}


def run() -> None:
    st.set_page_config(page_title="SGG Lens", page_icon=_ICON, layout="wide")
    FIELDS.set(_FIELDS)
    name = current_page()
    browser.to_the_top(name)
    with ui.progress(st.container(key="progress")), routes.page_at_work():
        refused = session.begin(name)
        warnings = [f"This app cannot show {', '.join(refused)}, so it left that out."] if refused else []
        selection = Selection(session.view())
        settled, changes = selection.settled()
        if "method" in st.query_params:  # otherwise nobody asked for what was changed
            warnings += changes
        if settled != selection.view:
            session.amend(settled)
            selection = Selection(settled)
        session.write_address()
        sidebar(selection)
        with (notices := st.container()):  # one place for all notices, so that the page below keeps its own
            _notices(selection, warnings)
        with ui.showing_refusals():
            _page(selection)
        with notices:
            actions.report()
    session.end()
    browser.mark_the_end()


def show_fault(_fault: Exception) -> bool:
    """For an error that no page expected. Streamlit writes its traceback to the terminal."""
    st.error(
        "SGG Lens met a fault of its own, and nothing was lost. Go back or choose another setting. "
        "The terminal that started the app has the details for a bug report.",
        icon=":material/error:",
    )
    browser.mark_the_end()
    return True


def _notices(selection: Selection, warnings: list[str]) -> None:
    view = selection.view
    for warning in warnings:
        st.warning(ui.plain(warning))
    try:
        _ = view.baseline and selection.of(view.baseline).source
    except InputError as problem:
        st.warning(f"The pinned baseline is not used. {ui.plain(problem)}")
        st.button("Unpin it", on_click=lambda: session.change(baseline=None))
    actions.follow()
    training.follow()


def _page(selection: Selection) -> None:
    name = selection.view.page
    simulated = PAGES[name].shows_data and selection.simulated
    st.session_state[ui.STAMP] = "simulated data" * simulated
    if simulated:
        st.badge("Simulated scenes, drawn from VG150 statistics: not real data", color="orange")
    try:
        if PAGES[name].shows_metrics:
            _what_is_scored(selection)
            if selection.view.baseline and name != "compare" and not selection.pinned:
                st.info(
                    "The pinned baseline does not fit this run, so it is not used here. Compare says why."
                )
        import_module(f".pages.{name}", __package__).show(selection)
    except NotTrained as missing:
        _offer_training(selection, missing)


def _what_is_scored(selection: Selection) -> None:
    """Whatever differs from the usual way to score a model stands above the page, and in each of its charts."""
    run, split = selection.run, selection.split
    facts = wait_for((run, split), "Opening the run", lambda: run.provenance(split))
    st.session_state[ui.STAMP] = remarks.briefly(facts)
    if weighty := [each.sentence for each in remarks.remarks(replace(facts, simulated=False)) if each.brief]:
        advice = ["To score only the others, use the sidebar's switch."] * bool(facts.images_left_out)
        if text := " ".join([weighty[0], *advice, *weighty[1:]]).strip():
            st.warning(ui.plain(text), icon=":material/info:")


def _offer_training(selection: Selection, missing: NotTrained) -> None:
    dataset, name = selection.dataset, ui.plain(missing.name)
    trainable = bool(dataset and "train" in dataset.splits)
    if alphas := selection.source.alphas:
        st.info(
            f"{name} is trained with α {', '.join(map(str, alphas))} only, and other values of α are derived "
            "from a model with α 0. Move α back, or train the model with this α."
        )
    elif trainable:
        st.info(
            "No model knows this dataset's predicates yet. Train one, or import predictions on the Data page."
        )
    else:
        st.info(
            "No model knows this dataset's predicates, and it has no training split to train one on. "
            "Import your own model's predictions for it on the Data page."
        )
    if trainable and selection.source.data:
        order = Order.of(selection.source.data, missing.name, [missing.alpha])
        training.offer(order, f"Train α {missing.alpha}")
        training.show_stop(order)
