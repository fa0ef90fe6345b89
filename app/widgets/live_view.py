"""R, mR and F with their charts, which follow the sliders while they are dragged."""

from dataclasses import replace

import streamlit as st

from sgg_core.debias.setting import Setting
from sgg_core.reports.positions import Positions
from sgg_core.reports.sliders import Slider

from .. import routes
from ..state import navigation, session
from ..state.selection import Selection
from .glossary import HELP
from .sliders import changes, mount, sliders_of

KEY = "live-view"
_KEPT = "live-positions"  # in the session's state
_HELP = {name: HELP[name] for name in ("R", "mR", "F", "groups")} | {
    "trade-off": "Each line follows one method's main parameter, and the grey one is what reweighting the "
    "baseline reaches. Up and to the right is better. Click a point to use that setting. "
    "A faded line belongs to the values at which the sliders were last released.",
    "recall": "Click a bar to see that predicate's triplets. A predicate marked * is in fewer than 10 images, "
    "so its recall is too noisy to trust.",
}


def live_view(selection: Selection) -> None:
    sliders = sliders_of(selection)
    positions, address = _positions(selection, sliders)
    data = {
        "layout": positions.layout | {"help": _HELP},
        "position": positions.settle(sliders),
        "address": address,
    }
    clicked = mount(KEY, sliders, data, on_setting_change=_use_setting, on_predicate_change=lambda: None)
    if clicked.predicate:
        navigation.go("gallery", predicate=clicked.predicate)


def _use_setting() -> None:
    session.change(setting=Setting.parse(st.session_state[KEY]["setting"]))


def _positions(selection: Selection, sliders: list[Slider]) -> tuple[Positions, str]:
    """The same positions for as long as only the sliders move."""
    view = selection.view
    lowest = changes(view, {slider.name: slider.stops[0] for slider in sliders})
    fixed = replace(view, **lowest, choices=(), kept=()), selection.before.run, selection.source.alphas
    if st.session_state.get(_KEPT, [None])[0] != fixed:
        positions = Positions(sliders, lambda values: selection.but(**changes(view, values)).comparison)
        st.session_state[_KEPT] = fixed, positions, routes.offer(positions)
    return st.session_state[_KEPT][1:]
