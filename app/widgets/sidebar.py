"""The one sidebar. Every widget in it is kept in the address."""

from dataclasses import replace
from typing import Any, NoReturn

import streamlit as st

from sgg_core.catalog.datasets import is_simulated
from sgg_core.data.scores import MODE_NAMES, MODES, Mode
from sgg_core.debias import METHODS
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import TSCM, Setting
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec

from .. import launch
from ..access import is_owner
from ..state import choices, pins
from ..state.selection import Pick, Selection
from .glossary import HELP

_PENDING = "sidebar-pending"
_IN_ADDRESS: dict[str, Any] = {"bind": "query-params"}


def move(setting: Setting | None = None, **widgets: Any) -> NoReturn:
    """Set the sidebar and draw the page again. In a widget's callback, use `queue`."""
    queue(setting, **widgets)
    st.rerun()


def queue(setting: Setting | None = None, **widgets: Any) -> None:
    """Set the sidebar from the next run on: `data` or `model` by its label, `alpha`, `k`, `split`."""
    values = {"method": setting.method.name, **setting.values} if setting else {}
    st.session_state[_PENDING] = values | widgets


def sidebar() -> Selection:
    st.session_state.update(st.session_state.pop(_PENDING, {}))
    with st.sidebar:
        st.subheader("SGG Lens", anchor=False)
        data, model, source = _source()
        source = source.at(_alpha(source))
        setting = _setting()
        left, right = st.columns(2, vertical_alignment="bottom")
        k = left.number_input("k", 1, 10_000, 100, 10, key="k", help=HELP["k"], **_IN_ADDRESS)
        split = right.selectbox("Split", ["test", "val"], key="split", help=HELP["split"], **_IN_ADDRESS)
        source = replace(source, mode=_mode(source))
        constrained = st.toggle(
            "Graph constraint", True, key="constraint", help=HELP["constraint"], **_IN_ADDRESS
        )
    pins.read("kept")
    pick = Pick(data, model, source.alpha, source.mode, setting.key)
    return Selection(pick, source, setting, split, k, constrained, next(iter(pins.read("baseline")), None))


def _source() -> tuple[str, str, RunSpec]:
    """The model is asked for first, since imported predictions bring their own dataset."""
    datasets, above = choices.datasets(), st.container()
    data = st.session_state.get("data", st.query_params.get("data"))
    data = data if data in datasets else next(iter(datasets))
    scorers = choices.scorers(datasets[data])
    model = st.selectbox("Model", list(scorers), key="model", help=HELP["model"], **_IN_ADDRESS)
    if scorers[model].predictions:
        above.selectbox("Dataset", ["That of the predictions"], disabled=True, help=HELP["own dataset"])
        return data, model, scorers[model]
    above.selectbox("Dataset", list(datasets), key="data", help=HELP["dataset"], **_IN_ADDRESS)
    if is_simulated(datasets[data]):
        above.badge("Simulated scenes", color="orange", help=HELP["simulated"])
    return data, model, scorers[model]


def _alpha(source: RunSpec) -> int | None:
    try:
        alphas = source.alphas
    except (InputError, OSError):
        alphas = []  # the page says what is wrong with the file
    fixed = bool(source.predictions) and not alphas
    opening = replace(source, alpha=launch.launched.alpha).opening_alpha if alphas else 0
    family = source.model, source.predictions
    if st.session_state.get("family", family) != family and st.session_state.get("alpha") not in alphas:
        st.session_state["alpha"] = opening  # another model was chosen, and it lacks this α
    st.session_state["family"] = family
    alpha = st.slider(
        "α, population size",
        0,
        MAX_ALPHA,
        opening,
        key="alpha",
        help=HELP["α"],
        disabled=fixed,
        **_IN_ADDRESS,
    )
    if fixed:
        st.caption("α changes training, so it cannot move for saved scores.")
    return None if fixed else alpha


def _setting() -> Setting:
    names = list(METHODS)
    if "method" not in st.session_state and st.query_params.get("method") in names:
        st.session_state["method"] = st.query_params[
            "method"
        ]  # typed as on the command line, not by its label
    name = st.selectbox(
        "Method",
        names,
        names.index(TSCM.method.name),
        format_func=lambda name: METHODS[name].label,
        key="method",
        help=HELP["method"],
        **_IN_ADDRESS,
    )
    method, values = METHODS[name], dict[str, Any]()
    for p in method.parameters:
        label = f"{p.symbol}, {p.meaning}"
        values[p.name] = st.slider(
            label, p.low, p.high, p.default, p.step, key=p.name, help=p.help, **_IN_ADDRESS
        )
    with st.popover("About this method" + " and its variants" * bool(method.choices), type="tertiary"):
        st.markdown(method.summary)
        for choice in method.choices:
            labels = dict(choice.options)
            values[choice.name] = st.radio(
                choice.symbol,
                list(labels),
                format_func=labels.get,
                key=choice.name,
                help=choice.help,
                **_IN_ADDRESS,
            )
    return Setting.of(name, **values)


def _mode(source: RunSpec) -> Mode | None:
    if source.predictions:
        return source.mode
    # Other modes run the detector over the dataset, which is not for a visitor to start.
    modes = [launch.launched.mode, None, *(MODES if is_owner() else ())]
    labelled = {MODE_NAMES[mode] if mode else "As the model was trained": mode for mode in modes}
    return labelled[st.selectbox("Mode", list(labelled), key="mode", help=HELP["mode"], **_IN_ADDRESS)]
