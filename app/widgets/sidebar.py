"""The one sidebar: the part of the view that is the same on every page."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NoReturn

import streamlit as st

from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.support.devices import fallback_note

from ..state import address, choices, session
from ..state.selection import Selection
from ..state.view import MAX_K, View
from . import ui
from .controls import bound
from .glossary import HELP
from .sliders import sliders


def move(setting: Setting) -> NoReturn:
    session.change(setting=setting)
    st.rerun()


def sidebar(selection: Selection) -> None:
    view = selection.view
    with st.sidebar:
        st.subheader("SGG Lens", anchor=False)
        _source(view)
        _method(view.setting)
        sliders(selection)
        if selection.why_no_alpha:
            st.caption(selection.why_no_alpha)
        _scoring(view)
        _variants(view)
        if note := fallback_note():
            st.caption(ui.plain(note))


def choose_dataset(data: str) -> None:
    """The model stays if it fits the dataset."""
    models, current = choices.models(data), session.view().model
    session.change(data=data)
    if models and current not in models:
        choose_model(next(iter(models)))


def choose_model(model: str, alpha: int | None = None) -> None:
    session.change(model=model, alpha=choices.alpha_for(session.view().data, model, alpha))


def _source(view: View) -> None:
    datasets = choices.datasets()
    if view.model in choices.imported() and view.data in datasets:
        st.selectbox("Dataset", ["That of the predictions"], disabled=True, help=HELP["own dataset"])
    else:
        _stored("Dataset", "data", datasets, view.data, choose_dataset)
    _stored("Model", "model", choices.scorers(view.data), view.model, choose_model)


def _stored(
    label: str, key: str, names: Collection[str], current: str, choose: Callable[[str], None]
) -> None:
    st.selectbox(
        label,
        list(names) if current in names else [current, *names],
        format_func=lambda name: name if name in names else f"{name} (gone)",
        help=HELP[label.lower()],
        **bound(key, current, choose),
    )


def _method(setting: Setting) -> None:
    titles = {name: method.label for name, method in METHODS.items()} | {setting.method.name: setting.title}
    st.selectbox(
        "Method",
        list(titles),
        format_func=titles.__getitem__,
        help=HELP["method"],
        **bound("method", setting.method.name, _choose_method),
    )


def _choose_method(name: str) -> None:
    """A parameter that both methods have keeps its value."""
    old = session.view().setting
    shared = {
        each.name: old.values[each.name] for each in METHODS[name].parameters if each in old.method.controls
    }
    session.change(setting=Setting.of(name, **shared))


def _scoring(view: View) -> None:
    left, right = st.columns(2, vertical_alignment="bottom")
    left.number_input("k", 1, MAX_K, step=10, help=HELP["k"], **_field("k", "k"))
    right.selectbox("Split", ["test", "val"], help=HELP["split"], **_field("split", "split"))
    st.toggle("Graph constraint", help=HELP["constraint"], **_field("constraint", "graph_constraint"))
    if view.model not in choices.imported():
        modes = {address.mode_label(mode): mode for mode in choices.modes()}
        chosen = bound("mode", address.mode_label(view.mode), lambda label: session.change(mode=modes[label]))
        st.selectbox("Mode", list(modes), help=HELP["mode"], **chosen)


def _variants(view: View) -> None:
    method = view.setting.method
    st.caption(method.summary)
    for choice in method.choices:
        labels = dict(choice.options)
        chosen = bound(
            address.key_of(choice.name), view.setting.values[choice.name], partial(_vary, choice.name)
        )
        st.radio(choice.symbol, list(labels), format_func=labels.__getitem__, help=choice.help, **chosen)


def _vary(name: str, value: str) -> None:
    session.change(setting=session.view().setting.with_values(**{name: value}))


def _field(key: str, name: str) -> dict:
    return bound(key, getattr(session.view(), name), lambda value: session.change(**{name: value}))
