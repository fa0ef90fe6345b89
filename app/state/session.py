"""The view of one browser tab. Widgets change it here, and the address follows."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from . import address
from .view import View

_KEY = "tab"


@dataclass
class _Tab:
    view: View
    changed: bool = False  # by a click, so the address that the browser sent is out of date
    drawn: str | None = None  # the page of the last run, if that got to its end
    redraws: bool = False  # this run draws the page that the browser already has
    last_choices: dict[tuple[str, str], View] = field(default_factory=dict)  # by dataset and page


def begin(page: str) -> list[str]:
    """Settle the view for this run of the script. Returns what the address asks for that cannot be."""
    asked, refused = _address(), list[str]()
    tab: _Tab | None = st.session_state.get(_KEY)
    if tab is None:
        opening, refused = address.read(page, asked)
        tab = st.session_state[_KEY] = _Tab(opening)
    elif tab.view.page == page and (tab.changed or asked == address.write(tab.view)):
        pass
    elif not asked:  # the menu clears the address
        earlier = tab.last_choices.get((tab.view.data, page))
        tab.view = tab.view.on(page, earlier.own_choices() if earlier else {})
    else:
        tab.view, refused = address.read(page, asked)
    tab.changed, tab.redraws, tab.drawn = False, tab.drawn == page, None
    return refused


def end() -> None:
    st.session_state[_KEY].drawn = view().page
    write_address()  # with what the page chose by itself


def redraws() -> bool:
    return st.session_state[_KEY].redraws


def view() -> View:
    return st.session_state[_KEY].view


def write_address() -> None:
    tab: _Tab = st.session_state[_KEY]
    tab.last_choices[tab.view.data, tab.view.page] = tab.view
    if (written := address.write(tab.view)) != _address():
        st.query_params.from_dict(written)


def move_to(new: View) -> None:
    """For a widget's callback. In the body of a page, follow it with `st.rerun()`."""
    tab: _Tab = st.session_state[_KEY]
    tab.view, tab.changed = new, True


def change(**fields: Any) -> None:
    move_to(replace(view(), **fields))


def choose(**choices: object) -> None:
    """Change the page's own choices. None removes one."""
    move_to(view().choosing(choices))


def amend(new: View) -> None:
    """Correct the view while the script runs. It is no action of the user's, so nothing runs again."""
    st.session_state[_KEY].view = new


def shown(**choices: object) -> None:
    """Record what the page shows where the address did not say, so that a copied link shows it too."""
    amend(view().choosing(choices))


def _address() -> address.Address:
    return {name: st.query_params.get_all(name) for name in st.query_params}
