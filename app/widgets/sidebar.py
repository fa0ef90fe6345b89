"""The one sidebar: the part of the view that is the same on every page."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from sgg_core.data.protocol import CHOICES, PROTOCOLS
from sgg_core.data.scores import MODE_NAMES, Mode
from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.models.store import BUNDLED
from sgg_core.runs.alphas import kind_of
from sgg_core.support.devices import fallback_note

from ..access import is_owner
from ..state import address, choices, navigation, session
from ..state.selection import Selection
from ..state.view import MAX_K, View
from . import ui
from .controls import bound, bound_field
from .glossary import HELP
from .sliders import sliders

_NAME = """<svg xmlns="http://www.w3.org/2000/svg" width="100" height="24">
<text y="19" font-family="sans-serif" font-size="19" font-weight="bold" fill="#1B7FC4">SGG Lens</text></svg>"""
_POPULATIONS = {"psi": "ψ (paper)", "context": "Context"}


def sidebar(selection: Selection) -> None:
    view = selection.view
    st.logo(_NAME)
    with st.sidebar.container(gap="xsmall", key="sidebar"):
        _boxes(view)
        sliders(selection)
        _alpha(selection)
        _protocol(view)
        _scoring(selection)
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
    opening = choices.opening(session.view().data, model)
    session.change(model=model, **opening if alpha is None else opening | {"alpha": alpha})


def _boxes(view: View) -> None:
    if view.model in choices.imported():
        st.selectbox("Dataset", ["That of the predictions"], disabled=True, help=HELP["own dataset"])
    else:
        _box("Dataset", "data", {name: name for name in choices.datasets()}, view.data, choose_dataset)
    models = {name: name for name in choices.models_and_runs(view.data)}
    _box("Model", "model", models, view.model, choose_model)
    methods, method = {name: each.label for name, each in METHODS.items()}, view.setting.method.name
    _box("Method", "method", methods | {method: view.setting.title}, method, _choose_method)


def _box(label: str, key: str, titles: dict[str, str], current: str, choose: Callable[[str], None]) -> None:
    if current not in titles:
        titles = {current: f"{current} (gone)"} | titles
    chosen = bound(key, current, lambda name: choose(name) if name in titles else None)
    st.selectbox(label, list(titles), format_func=titles.__getitem__, help=HELP[label.lower()], **chosen)


def _choose_method(name: str) -> None:
    """A parameter that both methods have keeps its value."""
    old = session.view().setting
    shared = {
        each.name: old.values[each.name] for each in METHODS[name].parameters if each in old.method.controls
    }
    session.change(setting=Setting.of(name, **shared))


def _alpha(selection: Selection) -> None:
    """Where this α comes from, or why it cannot move, and which populations it uses."""
    view = selection.view
    if reason := selection.why_no_alpha:
        st.caption(ui.plain(reason))
        return
    st.radio(
        "Populations",
        list(_POPULATIONS),
        format_func=_POPULATIONS.__getitem__,
        horizontal=True,
        help=HELP["populations"],
        **_field("populations"),
    )
    with suppress(InputError, OSError):  # the page says what is wrong
        run = selection.run
        if run.alpha_source != "derived":
            st.caption(
                f"α {view.alpha} was **trained**." if run.alpha_source else "α 0 is the file's own scores."
            )
            return
        st.caption(f"α {view.alpha} is **derived** from α 0, with no training.")
        if run.card and is_owner() and selection.dataset and "train" in selection.dataset.splits:
            joins = kind_of(run.card) == view.populations and run.card.name != BUNDLED
            form = {
                "train-family": run.card.name if joins else None,
                "train-alpha": view.alpha,
                "train-backbone": run.card.backbone,
                "train-populations": "context" if view.populations == "context" else "present",
            }
            navigation.link("train", "Train it to confirm", **form)


def _protocol(view: View) -> None:
    """A protocol that is chosen starts with its own rules."""
    titles = {name: f"{name} ({each.project})" for name, each in PROTOCOLS.items()}
    _box(
        "Protocol",
        "protocol",
        titles,
        view.protocol,
        lambda name: session.change(protocol=name, match=None, pair_limit=None),
    )
    left, right = st.columns(2, vertical_alignment="bottom")
    left.selectbox(
        "Match by", CHOICES["match"], None, placeholder="default", help=HELP["match"], **_field("match")
    )
    right.number_input(
        "Pair limit",
        1,
        MAX_K,
        placeholder="default",
        help=HELP["pair limit"],
        **_field("pair_limit", bind=bound_field),
    )


def _scoring(selection: Selection) -> None:
    view, splits = selection.view, selection.trained.splits[::-1] if selection.trained else [selection.split]
    left, right = st.columns(2, vertical_alignment="bottom")
    left.number_input("k", 1, MAX_K, step=10, help=HELP["k"], **_field("k", bind=bound_field))
    right.selectbox("Split", splits, help=HELP["split"], **_field("split"))
    st.toggle("Graph constraint", help=HELP["constraint"], **_field("graph_constraint"))
    if view.model not in choices.imported():
        modes = {_mode_name(mode): mode for mode in choices.modes()}
        chosen = bound("mode", _mode_name(view.mode), lambda label: session.change(mode=modes[label]))
        st.selectbox("Mode", list(modes), help=HELP["mode"], **chosen)
    elif selection.trained:
        st.caption(f"These predictions are **{selection.trained.mode_name}**.", help=HELP["mode"])
        if view.subset or selection.trained.provenance(view.split).images_left_out:
            st.toggle("Only the images they name", help=HELP["subset"], **_field("subset"))


def _mode_name(mode: Mode | None) -> str:
    return MODE_NAMES[mode] if mode else "As the model was trained"


def _variants(view: View) -> None:
    method = view.setting.method
    st.caption(f"**{ui.plain(method.label)}.** {method.summary}")
    for choice in method.choices:
        labels = dict(choice.options)
        chosen = bound(
            address.key_of(choice.name), view.setting.values[choice.name], partial(_vary, choice.name)
        )
        st.radio(choice.symbol, list(labels), format_func=labels.__getitem__, help=choice.help, **chosen)


def _vary(name: str, value: str) -> None:
    session.change(setting=session.view().setting.with_values(**{name: value}))


def _field(name: str, bind: Callable[..., dict] = bound) -> dict:
    return bind(name, getattr(session.view(), name), lambda value: session.change(**{name: value}))
