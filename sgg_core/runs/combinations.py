"""Every combination of several models, α, modes, prediction files and methods."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from sgg_core.data.scores import Mode
from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec


def sources_of(
    data: Sequence[str] = (),
    model: Sequence[str] = (),
    alpha: Sequence[int] = (),
    mode: Sequence[Mode] = (),
    predictions: Sequence[str] = (),
    fit: Sequence[str] = (),
) -> list[RunSpec]:
    """The nth file to fit on goes with the nth predictions."""
    if fit and len(fit) != len(predictions):
        raise InputError(f"Give one file to fit on for each of the {len(predictions)} predictions, or none.")
    scorers = [{"model": name} for name in model]
    scorers += [
        {"predictions": name, "fit": fit[n]} if fit else {"predictions": name}
        for n, name in enumerate(predictions)
    ]
    unnamed: Any = [None]
    choices: Any = product(data or unnamed, scorers or [{}], alpha or unnamed, mode or unnamed)
    return [RunSpec(data=d, alpha=a, mode=m, **scorer) for d, scorer, a, m in choices]


def settings_of(methods: Sequence[str], values: dict[str, Any]) -> list[Setting]:
    """Each method takes those of the values that apply to it."""
    takes = {name: {control.name for control in METHODS[name].controls} for name in methods or ["none"]}
    if unused := sorted(values.keys() - set().union(*takes.values())):
        raise InputError(f"{', '.join(unused)} applies to none of the methods {', '.join(takes)}.")
    return [
        Setting.of(name, **{key: values[key] for key in keys & values.keys()}) for name, keys in takes.items()
    ]
