"""What every page has around it: the menu, the sidebar, progress, and errors as plain messages."""

from importlib import import_module

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgg_assets import ASSETS
from sgg_core.errors import InputError
from sgg_core.models.store import NotTrained

from .access import is_owner
from .state import session
from .state.choices import Gone
from .state.navigation import PAGES, current_page
from .state.selection import Selection
from .widgets import ui
from .widgets.sidebar import sidebar

_ICON = (ASSETS / "icon.svg").read_text()  # one of Streamlit's own would be fetched from Google
_STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.6rem 2.5rem 3rem}
[data-testid=stSidebarHeader] {height: 1.5rem; margin: .5rem 0 0}
[data-testid=stSidebarUserContent] {padding-bottom: 1.5rem}
[data-testid=stSidebarUserContent] [data-testid=stVerticalBlock] {gap: .55rem}
[data-testid=stElementContainer]:has(.to-the-top) {display: none}
</style>"""
# Streamlit keeps the scroll position from page to page. This runs whenever the name in it changes.
_TO_THE_TOP = """<i class="to-the-top %s"></i>
<script>document.querySelector("[data-testid=stMain]").scrollTo(0, 0)</script>"""


def run() -> None:
    st.set_page_config(page_title="SGG Lens", page_icon=_ICON, layout="wide")
    st.html(_STYLE)
    name = current_page()
    st.html(_TO_THE_TOP % name, unsafe_allow_javascript=True)
    with ui.progress():
        refused = session.begin(name)
        session.write_address()
        selection = Selection(session.view())
        sidebar(selection)
        notices = st.empty().container()
        if refused:
            notices.warning(f"This app cannot show {ui.plain(', '.join(refused))}, so it left that out.")
        _page(selection, notices)
    if session.view() != selection.view:
        session.write_address()  # with what the page chose by itself


def _page(selection: Selection, notices: DeltaGenerator) -> None:
    name = selection.view.page
    try:
        st.session_state[ui.SIMULATED] = PAGES[name].shows_data and selection.simulated
        if st.session_state[ui.SIMULATED]:
            notices.badge("Simulated scenes, drawn from VG150 statistics: not real data", color="orange")
        import_module(f".pages.{name}", __package__).show(selection)
    except NotTrained as missing:
        _offer_training(selection, missing)
    except Gone as gone:
        ui.error(Gone(f"{gone} Choose another in the sidebar."))
    except (InputError, OSError) as error:
        ui.error(error)


def _offer_training(selection: Selection, missing: NotTrained) -> None:
    if alphas := selection.source.alphas:
        st.info(
            f"{ui.plain(missing.name)} is trained at α {', '.join(map(str, alphas))}, and not yet at α "
            f"{missing.alpha}. α changes training, so each position of the slider is a model of its own."
        )
    else:
        st.info("No model knows this dataset's classes and predicates yet. The Long tail page needs none.")
    if is_owner() and selection.source.data:
        from .widgets.training import offer_training

        offer_training(selection.source.data, missing.name, missing.alpha)
