"""A view written out as the parameters of an address, and read back."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_type_hints

import msgspec

from sgg_core.data.protocol import Protocol
from sgg_core.data.relatives import Relatives
from sgg_core.debias.setting import TSCM, Setting
from sgg_core.errors import InputError

from .. import access
from . import choices, held
from .view import MOST_ROWS, KeptRow, Pick, View, as_text

Address = dict[str, list[str]]

# The parameters of a user's method get a prefix, since a page may have a choice of the same name.
_UNPREFIXED = ("beta", "tail_weight", "tau", "momentum", "bounds", "readout")
_PREFIX = "method."
_OWN = "own"  # the model's mode, or the protocol's rule
_TYPES = get_type_hints(View, include_extras=True) | {"constraint": bool}


def write(view: View) -> Address:
    """Defaults are written too, since they change as models are trained and datasets added."""
    single = {
        "data": view.data,
        "model": view.model,
        "alpha": view.alpha,
        "populations": view.populations,
        "mode": view.mode or _OWN,
        "method": view.setting.method.name,
        **{key_of(name): value for name, value in view.setting.items},
        "split": view.split,
        "k": view.k,
        "constraint": view.graph_constraint,
        "protocol": view.protocol,
        "match": view.match or _OWN,
        "pair_limit": view.pair_limit or _OWN,
        "subset": view.subset if view.subset or view.model in choices.imported() else None,
        "baseline": view.baseline and view.baseline.token,
        "relatives": None if view.relatives is None else held.token(view.relatives),
    }
    address = {name: view.all_choices(name) for name, _ in view.choices}
    address |= {name: [as_text(value)] for name, value in single.items() if value is not None}
    several = {
        "aliases": [held.token(each) for each in view.aliases],
        "kept": [row.token for row in view.kept],
    }
    return address | {name: tokens for name, tokens in several.items() if tokens}


def key_of(parameter: str) -> str:
    return parameter if parameter in _UNPREFIXED else _PREFIX + parameter


def read(page: str, address: Mapping[str, list[str]]) -> tuple[View, list[str]]:
    """The view, and what the address asks for that cannot be. What it leaves out is as at launch."""
    rest, refused = dict(address), []

    def take_all(name: str, parse: Callable[[str], Any]) -> list[Any]:
        values = []
        for text in rest.pop(name, []):
            try:
                values.append(parse(text))
            except (ValueError, KeyError, InputError, msgspec.MsgspecError):
                refused.append(f"{name}={text[:60]}")
        return values

    def take(name: str, default: Any, parse: Callable[[str], Any] | None = None) -> Any:
        """The last good value. Without `parse`, it is of the type that `View` declares."""
        parse = parse or partial(msgspec.convert, type=_TYPES[name], strict=False)
        return [default, *take_all(name, parse)][-1]

    def take_rule(name: str) -> Any:
        launched = access.launched.protocol
        default = getattr(launched, name) if name in launched.given else None
        return take(
            name,
            default,
            lambda text: None if text == _OWN else msgspec.convert(text, _TYPES[name], strict=False),
        )

    data = take("data", None) or next(iter(choices.datasets()))
    model = choices.model_or_first(data, take("model", None))
    opening, modes = choices.opening(data, model), {mode or _OWN: mode for mode in choices.modes()}
    setting = take("method", TSCM, Setting.of)
    for name in setting.values:  # one at a time, so that a bad value costs no other
        setting = take(key_of(name), setting, partial(_with_value, setting, name))
    view = View(
        page,
        data,
        model,
        take("alpha", opening["alpha"]),
        take("populations", opening["populations"]),
        take("mode", choices.modes()[0], modes.__getitem__),
        setting,
        take("split", View.split),
        take("k", View.k),
        take("constraint", View.graph_constraint),
        take("protocol", access.launched.protocol.name, lambda name: Protocol.of(name).name),
        take_rule("match"),
        take_rule("pair_limit"),
        take("subset", access.launched.protocol.subset),
        tuple(dict(take_all("aliases", partial(held.parse, tuple))).items()),
        take("baseline", None, Pick.parse),
        tuple(dict.fromkeys(take_all("kept", KeptRow.parse)))[:MOST_ROWS],
        take("relatives", None, partial(held.parse, Relatives)),
    )
    own = {name: rest[name] for name in rest if name not in _UNPREFIXED and not name.startswith(_PREFIX)}
    return view.choosing(own), refused


def _with_value(setting: Setting, name: str, text: str) -> Setting:
    return Setting.of(setting, **{name: text})
