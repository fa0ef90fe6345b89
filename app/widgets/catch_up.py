"""The end of every run. Through it the browser asks for a fresh page, after a reconnection or before a click acts."""

from uuid import uuid4

import streamlit as st

from ..state import session
from . import browser

_KEY = "catch-up"
_HEARD = "catch-up-heard"  # in the session's state: when the browser last asked
_SCRIPT = browser.source("catch_up.js")


def mark_the_end() -> None:
    data = {"heard": st.session_state.get(_HEARD, 0), "run": uuid4().hex}  # only new data reaches the script
    st.components.v2.component("catch_up", js=_SCRIPT)(key=_KEY, data=data, on_asked_change=_hear)


def _hear() -> None:
    st.session_state[_HEARD] = st.session_state[_KEY]["asked"]
    session.change()  # the address that came with the question may predate the user's last edit
