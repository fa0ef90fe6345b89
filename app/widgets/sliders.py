"""The sidebar's sliders: α, and the method's parameters."""

from functools import partial

import streamlit as st

from sgg_core.debias.populations import MAX_ALPHA

from ..state import address, session
from ..state.selection import Selection
from .controls import bound
from .glossary import HELP


def sliders(selection: Selection) -> None:
    view = selection.view
    st.slider(
        "α, population size",
        0,
        MAX_ALPHA,
        help=HELP["α"],
        disabled=bool(selection.why_no_alpha),
        **bound("alpha", view.alpha or 0, lambda alpha: session.change(alpha=alpha)),
    )
    for p in view.setting.method.parameters:
        st.slider(
            f"{p.symbol}, {p.meaning}",
            p.low,
            p.high,
            step=p.step,
            help=p.help,
            disabled=p.name in selection.idle_parameters,
            **bound(address.key_of(p.name), view.setting.values[p.name], partial(_move, p.name)),
        )


def _move(name: str, value: float) -> None:
    session.change(setting=session.view().setting.with_values(**{name: value}))
