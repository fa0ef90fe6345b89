"""What a page does to the workspace. It goes on in the background, whatever the user clicks meanwhile."""

from collections.abc import Callable
from uuid import uuid4

import streamlit as st

from sgg_core.errors import InputError
from sgg_core.support import background

from ..state import session
from ..state.waiting import result_of
from . import browser, ui

_ACTION, _MESSAGE, _ROUND = "action", "action-message", "action-round"  # in the session's state


def start(
    description: str, work: Callable[[], list[str] | None], then: Callable[[], None] = lambda: None
) -> None:
    """`work` may give the lines that say what was done. `then` changes the view once it has succeeded."""
    if _ACTION not in st.session_state:  # a second click while it runs is the same wish
        st.session_state[_ACTION] = (
            description,
            session.watch(background.start(uuid4(), work), description),
            then,
        )


def report() -> None:
    """Wait for the action, if there is one, and scroll to the words on how it went."""
    if lines := st.session_state.pop(_MESSAGE, None):
        st.success("  \n".join(map(ui.plain, lines)))
        browser.to_the_top(uuid4().hex)
    if _ACTION not in st.session_state:
        return
    description, task, then = st.session_state[_ACTION]
    try:
        st.session_state[_MESSAGE] = result_of(task, description) or [f"{description} is done."]
    except (InputError, OSError) as error:
        ui.error(error)
        browser.to_the_top(uuid4().hex)
        return
    finally:
        if task.done():
            del st.session_state[_ACTION]
    st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1
    then()
    st.rerun()


def key(name: str) -> str:
    """Each success gives every field a new key, so that the next form starts clean."""
    return f"{name}-{st.session_state[_ROUND]}" if _ROUND in st.session_state else name
