"""Open a page of the app without a browser."""

import streamlit as st
from streamlit.testing.v1 import AppTest

from sgg_app import launch, shell
from sgg_core.runs.spec import RunSpec

SMALL = RunSpec(data="simulated:1500")


def open_page(monkeypatch, name, source=SMALL, address="127.0.0.1", **query):
    """The page after its first run, as if launched with `source`. Fails the test on any exception."""
    get_option, draw_menu = st.get_option, shell.current_page
    monkeypatch.setattr(st, "get_option", lambda key: address if key == "server.address" else get_option(key))
    monkeypatch.setattr(launch, "launched", source)
    monkeypatch.setattr(shell, "current_page", lambda: draw_menu() and name)
    app = AppTest.from_file(launch.SCRIPT, default_timeout=180)
    app.query_params.update({key: str(value) for key, value in query.items()})
    app.run()
    assert not app.exception, app.exception
    return app
