"""The sliders for α and the method's parameters. Streamlit's own report nothing until they are released."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import streamlit as st

from sgg_core.reports.sliders import ALPHA, Slider, Values, alpha_slider, browser_code, parameter_sliders

from ..state import session
from ..state.selection import Selection
from ..state.view import View
from . import browser
from .glossary import HELP

_HEARD = "sliders-heard"  # in the session's state: when the browser sent the last release
_SCRIPT = "\n".join([browser_code("sliders.js", "live.js"), browser.source("sliders.js")])
# On a narrow screen the sidebar covers the page, so there the live view shows the sliders too.
_STYLE = (
    browser_code("sliders.css", "live.css")
    + ".live { --top: 3.5rem } @media (min-width: 768px) { .live .sliders { display: none } }"
)


def sliders(selection: Selection) -> None:
    mount("sliders", sliders_of(selection))


def sliders_of(selection: Selection) -> list[Slider]:
    reason = selection.why_no_alpha
    alpha = alpha_slider(
        list(selection.alphas), selection.view.alpha, reason or HELP["α"], disabled=bool(reason)
    )
    return [alpha, *parameter_sliders(selection.setting)]


def changes(view: View, values: Values) -> dict[str, Any]:
    """The fields of the view with its sliders at these values. Values of other sliders are ignored."""
    own = {name: value for name, value in values.items() if name in view.setting.values}
    return {
        "alpha": int(values.get(ALPHA, view.alpha)),
        "setting": view.setting.with_values(**own),
    }


def mount(
    key: str, shown: list[Slider], live: dict[str, Any] | None = None, **events: Callable[[], None]
) -> Any:
    """The component: sliders alone, or with the data of a live view."""

    def release() -> None:
        released = st.session_state[key]["release"]
        st.session_state[_HEARD] = released["sent"]
        session.change(**changes(session.view(), released["values"]))

    data = {"sliders": list(map(asdict, shown)), "heard": st.session_state.get(_HEARD, 0)} | (live or {})
    component: Any = st.components.v2.component("sliders", js=_SCRIPT, css=_STYLE)
    return component(key=key, data=data, on_release_change=release, **events)
