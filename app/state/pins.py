"""Picks that a user keeps from page to page. They live in the address too, so that a link holds them."""

import streamlit as st

from .selection import Pick

MOST = 24


def read(name: str) -> list[Pick]:
    key = f"pins-{name}"
    if key not in st.session_state:
        st.session_state[key] = list(filter(None, map(Pick.parse, st.query_params.get_all(name)[:MOST])))
    tokens = [pick.token for pick in st.session_state[key]]
    if st.query_params.get_all(name) != tokens:  # a change of page clears the address
        st.query_params[name] = tokens
    return st.session_state[key]


def write(name: str, picks: list[Pick]) -> None:
    st.session_state[f"pins-{name}"] = list(dict.fromkeys(picks))[-MOST:]
