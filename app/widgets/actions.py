"""What a page does to the workspace. It goes on in the background, whatever the user clicks meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

import streamlit as st

from sgg_core.support import background

from ..state import session
from ..state.waiting import result_of
from . import browser, ui

_MESSAGE, _ROUND = "action-message", "action-round"  # in the session's state


@dataclass(frozen=True)
class _Action:
    page: str
    task: background.Task[list[str] | None]
    then: Callable[[], None]
    waits: bool


def start(
    description: str,
    work: Callable[[], list[str] | None],
    then: Callable[[], None] = lambda: None,
    waits: bool = True,
) -> None:
    """`work` may give the lines that say what was done. `then` changes the view once it has succeeded.

    The page is not finished until work that it `waits` for is, and its forms then start clean.
    """
    if description not in _actions():  # a second click while it runs is the same wish
        _actions()[description] = _Action(session.view().page, background.start(work, work), then, waits)


def follow() -> None:
    """Show the progress of the actions that this page does not wait for."""
    for description, action in _actions().items():
        if not (action.task.done() or (action.waits and action.page == session.view().page)):
            ui.follow(action.task, description)


def report() -> None:
    """Wait for this page's actions, and scroll to the words on how they went."""
    if lines := st.session_state.pop(_MESSAGE, None):
        st.success("  \n".join(map(ui.plain, lines)))
        browser.to_the_top(uuid4().hex)
    for description, action in list(_actions().items()):
        if action.page == session.view().page and (action.waits or action.task.done()):
            with ui.showing_refusals():
                _finish(description, action)
            browser.to_the_top(uuid4().hex)


def _finish(description: str, action: _Action) -> None:
    try:
        st.session_state[_MESSAGE] = result_of(action.task, description) or [f"{description} is done."]
    finally:
        if action.task.done():
            del _actions()[description]
    if action.waits:
        st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1
    action.then()
    st.rerun()


def _actions() -> dict[str, _Action]:
    return st.session_state.setdefault("actions", {})


def key(name: str) -> str:
    """Each success gives every field a new key, so that the next form starts clean."""
    return f"{name}-{st.session_state[_ROUND]}" if _ROUND in st.session_state else name
