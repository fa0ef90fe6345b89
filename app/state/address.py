"""A view written out as the parameters of an address, and read back."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args

import msgspec

from sgg_core.data.scores import MODE_NAMES
from sgg_core.debias import METHODS
from sgg_core.debias.method import Choice, Parameter
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import TSCM, Setting
from sgg_core.errors import InputError

from .. import access
from . import choices
from .view import MAX_K, MOST_ROWS, Pick, PopulationKind, Row, Split, View, as_text

T = TypeVar("T")
Address = dict[str, list[str]]

_SIDEBAR = ("data", "model", "alpha", "populations", "mode", "method", "split", "k", "constraint", "subset")
_PINS = ("baseline", "kept")
# The parameters of a user's method get a prefix, since a page may have a choice of the same name.
_UNPREFIXED = ("beta", "tail_weight", "tau", "momentum", "bounds", "readout")
_PREFIX = "method."
_OWN_MODE = "own"


def write(view: View) -> Address:
    """Defaults are written too, since they change as models are trained and datasets added."""
    single = {
        "data": view.data,
        "model": view.model,
        "alpha": view.alpha,
        "populations": view.populations,
        "mode": view.mode or _OWN_MODE,
        "method": view.setting.method.name,
        **{key_of(name): value for name, value in view.setting.items},
        "split": view.split,
        "k": view.k,
        "constraint": view.graph_constraint,
        "subset": view.subset if view.subset or view.model in choices.imported() else None,
        "baseline": view.baseline and view.baseline.token,
    }
    address = {name: view.all_choices(name) for name, _ in view.choices}
    address |= {name: [as_text(value)] for name, value in single.items() if value is not None}
    return address | ({"kept": [row.token for row in view.kept]} if view.kept else {})


def key_of(parameter: str) -> str:
    return parameter if parameter in _UNPREFIXED else _PREFIX + parameter


def read(page: str, address: Mapping[str, list[str]]) -> tuple[View, list[str]]:
    """The view, and what the address asks for that cannot be. What it leaves out is as at launch."""
    if page == "label_frequency" and "m" in address:  # the page's own slider, in links made by version 0.1.0
        address = {**address, "method": ["dlfe"], "momentum": address["m"], "m": []}
    reader = _Reader(address)
    data = reader.take("data", str, None) or next(iter(choices.datasets()))
    model = choices.model_or_first(data, reader.take("model", str, None))
    opening = choices.opening(data, model)
    modes = {label: mode for mode in choices.modes() for label in (mode or _OWN_MODE, mode_label(mode))}
    view = View(
        page,
        data,
        model,
        reader.take("alpha", _whole(0, MAX_ALPHA), opening["alpha"]),
        reader.take("populations", _one_of(PopulationKind), opening["populations"]),
        reader.take("mode", modes.__getitem__, choices.modes()[0]),
        _setting(reader),
        reader.take("split", _one_of(Split), "test"),
        reader.take("k", _whole(1, MAX_K), 100),
        reader.take("constraint", _flag, True),
        reader.take("subset", _flag, access.launched.protocol.subset),
        reader.take("baseline", Pick.parse, None),
        tuple(dict.fromkeys(reader.take_all("kept", Row.parse)))[:MOST_ROWS],
    )
    rest = {name: values for name, values in reader.rest.items() if not _is_parameter(name)}
    return view.choosing(rest), reader.refused


def mode_label(mode: Any) -> str:
    return MODE_NAMES[mode] if mode else "As the model was trained"


class _Reader:
    def __init__(self, address: Mapping[str, list[str]]) -> None:
        self.rest, self.refused = dict(address), list[str]()

    def take_all(self, name: str, parse: Callable[[str], T]) -> list[T]:
        values = []
        for text in self.rest.pop(name, []):
            try:
                values.append(parse(text))
            except (ValueError, KeyError, InputError, msgspec.MsgspecError):
                self.refused.append(f"{name}={text[:60]}")
        return values

    def take(self, name: str, parse: Callable[[str], Any], default: Any) -> Any:
        return [default, *self.take_all(name, parse)][-1]


def _setting(reader: _Reader) -> Setting:
    methods = {label.lower(): method for method in METHODS.values() for label in (method.label, method.name)}
    method = reader.take("method", lambda text: ({"tscm": TSCM.method} | methods)[text.lower()], TSCM.method)
    values = {}
    for control in method.controls:
        key = key_of(control.name)
        if key not in reader.rest and control.name not in _SIDEBAR + _PINS:
            key = control.name  # typed by hand
        values[control.name] = reader.take(key, _value_of(control), control.default)
    return Setting.of(method.name, **values)


def _value_of(control: Parameter | Choice) -> Callable[[str], Any]:
    if isinstance(control, Choice):
        return {text: value for value, label in control.options for text in (label, value)}.__getitem__
    return lambda text: control.checked(float(text))


def _is_parameter(name: str) -> bool:
    return name in _UNPREFIXED or name.startswith(_PREFIX)


def _flag(text: str) -> bool:
    return {"true": True, "false": False}[text.lower()]


def _whole(low: int, high: int) -> Callable[[str], int]:
    allowed = range(low, high + 1)
    return lambda text: allowed[allowed.index(int(text))]


def _one_of(literal: Any) -> Callable[[str], str]:
    return {value: value for value in get_args(literal)}.__getitem__
