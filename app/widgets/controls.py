"""Widgets that show a part of the view and change it. They own none of it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.groups import commonest_first

from ..state import session

T = TypeVar("T")
Number = TypeVar("Number", int, float)
PAGINATION = "page"  # the choice that any other choice takes back to the start
_EXAMPLE = "parked on"


def bound(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make any widget show the value, and pass a new one to `on_change`."""
    # On every run, since a browser that has lost the widget would show its default, and send that as a change.
    st.session_state[key] = value
    return _reporting(key, on_change)


def bound_field(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The same for a field or a slider. The value is their default, since setting it could undo an edit under way."""
    if not session.redraws() or st.session_state.get(key) != value:
        st.session_state[key] = value
    return _reporting(key, on_change) | {"value": value}


def _reporting(key: str, on_change: Callable[[Any], None]) -> dict[str, Any]:
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def select(label: str, key: str, options: Sequence[T], default: T | None = None, **widget: Any) -> T:
    value = _chosen(key, options, options[0] if default is None else default)
    st.selectbox(label, options, **for_choice(key, value), **widget)
    return value


def optional(label: str, key: str, options: Sequence[str], **widget: Any) -> str | None:
    """A filter that may be empty. It keeps a name that is no option, so that no link shows more than it says."""
    value = session.view().choice(key) or None
    offered = options if value is None or value in options else [value, *options]
    st.selectbox(label, offered, None, placeholder="any", **for_choice(key, value), **widget)
    return value


def pick_predicate(vocabulary: Vocabulary, counts: np.ndarray, telling: Collection[int] = ()) -> int:
    """Its label. It opens on a `telling` one that is neither very common nor very rare."""
    names = [vocabulary.predicates[label] for label in commonest_first(counts)]
    good = [vocabulary.predicates[label] for label in commonest_first(counts) if label in telling] or names
    first = _EXAMPLE if _EXAMPLE in good else good[len(good) // 4]
    name = select("Predicate", "focus", names, first, width=280)
    return vocabulary.predicates.index(name)


def multiselect(label: str, key: str, options: Sequence[str], default: list[str], **widget: Any) -> list[str]:
    asked = session.view().all_choices(key)
    values = [value for value in dict.fromkeys(asked) if value in options] if asked else default
    session.shown(**{key: values or ""})
    st.multiselect(
        label, options, **bound(key, values, lambda new: session.choose(**{key: new or ""})), **widget
    )
    return values


def views(key: str, options: Sequence[str], label: str = "View", default: str | None = None) -> str:
    """A row of buttons that picks one of a page's views."""
    value = _chosen(key, options, default or options[0])
    st.segmented_control(
        label, options, required=True, label_visibility="collapsed", **for_choice(key, value)
    )
    return value


def toggle(label: str, key: str, default: bool = False, **widget: Any) -> bool:
    value = {"true": True, "false": False}.get(session.view().choice(key) or "", default)
    st.toggle(label, **for_choice(key, value), **widget)
    return value


def slider(
    label: str,
    key: str,
    low: Number,
    high: Number,
    default: Number,
    step: Number | None = None,
    **widget: Any,
) -> Number:
    value = number(key, low, high, default)
    st.slider(label, low, high, step=step, **for_choice(key, value, bound_field), **widget)
    return value


def text(label: str, key: str, default: str = "", **widget: Any) -> str:
    asked = session.view().choice(key)
    value = default if asked is None else asked
    st.text_input(label, **for_choice(key, value, bound_field), **widget)
    return value


def number(key: str, low: Number, high: Number, default: Number) -> Number:
    """A choice that is a number in a range, for a widget of the caller's own."""
    try:
        value = type(default)(session.view().choice(key) or default)
    except ValueError:
        return default
    return value if low <= value <= high else default


def _chosen(key: str, options: Sequence[T], default: T) -> T:
    asked = session.view().choice(key)
    return next((option for option in options if str(option) == asked), default)


def for_choice(key: str, value: object, bind: Callable[..., dict[str, Any]] = bound) -> dict[str, Any]:
    """The arguments that make any widget show and change one of the page's choices."""
    session.shown(**{key: value})
    return bind(key, value, lambda new: session.choose(**{key: new, PAGINATION: None}))
