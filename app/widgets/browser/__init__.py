"""The scripts and style sheets that run in the browser."""

from importlib.resources import files
from uuid import uuid4

import streamlit as st

from ...state import session

_CATCH_UP = """export default ({ data, setTriggerValue }) =>
  (window.sggLensCatchUp ??= new SggLensCatchUp()).runEnded(data.heard, setTriggerValue)"""
_TO_THE_TOP = """export default ({ parentElement }) => {
  for (let around = parentElement.getRootNode().host; around; around = around.parentElement) around.scrollTop = 0
}"""
_HEARD = "catch-up-heard"  # in the session's state: when the browser last asked


def source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def page_html() -> str:
    """Streamlit's own, with our style, and with a script that must run before Streamlit's does."""
    html = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    return html.replace("</head>", f"<style>{source('tab.css')}</style>{source('internals.html')}</head>")


def to_the_top(occasion: str) -> None:
    """Scroll there whenever the occasion changes. Streamlit keeps the scroll position from page to page."""
    st.components.v2.component("to_the_top", js=_TO_THE_TOP)(
        key=f"to-the-top-{occasion}", data={"for": occasion}
    )


def mark_the_end() -> None:
    """End a run. Through this the browser asks for a fresh page, after a reconnection or before a click acts."""

    def hear() -> None:
        st.session_state[_HEARD] = st.session_state["catch-up"]["asked"]
        session.change()  # the address that came with the question may predate the user's last edit

    data = {"heard": st.session_state.get(_HEARD, 0), "run": uuid4().hex}  # only new data reaches the script
    st.components.v2.component("catch_up", js=_CATCH_UP)(key="catch-up", data=data, on_asked_change=hear)
