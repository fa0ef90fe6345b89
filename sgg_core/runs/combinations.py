"""Every combination of several models, α, modes, prediction files and methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import Any

from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.scores import Mode
from sgg_core.debias.setting import Setting, method_and_values
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec


@dataclass(frozen=True)
class MethodRow:
    """A method as a table's row. What is None here is as for all rows."""

    setting: Setting
    alpha: int | None = None
    best: str | None = None  # the validation metric by which its parameters are to be chosen
    label: str | None = None
    held: frozenset[str] = frozenset()  # the parameters that keep their values meanwhile


def specs_of(
    data: Sequence[str] = (),
    model: Sequence[str] = (),
    alpha: Sequence[int] = (),
    mode: Sequence[Mode] = (),
    predictions: Sequence[str] = (),
    fit: Sequence[str] = (),
    name: Sequence[str] = (),
    boxes: Sequence[BoxFormat] = (),
    frame: Sequence[Frame] = (),
    **shared: Any,
) -> list[tuple[RunSpec, str | None]]:
    """Each with its name. The nth predictions go with the nth file to fit on, convention of boxes and name."""
    if fit and len(fit) != len(predictions):
        raise InputError(f"Give one file to fit on for each of the {len(predictions)} predictions, or none.")
    if {len(boxes), len(frame)} - {0, bool(predictions), len(predictions)}:
        raise InputError("Give --boxes and --frame once for all the predictions, or once for each.")
    sources: list[dict[str, Any]] = [{"model": each} for each in model]
    of_files = zip(predictions, *(cycle(each or [None]) for each in (fit, boxes, frame)))
    sources += [dict(zip(("predictions", "fit", "boxes", "frame"), each)) for each in of_files]
    sources = sources or [{}]
    if len(name) > 1 and (len(name) != len(sources) or (model and predictions)):
        raise InputError("Give one name for all, or one for each model, or one for each predictions file.")
    named = list(zip(sources, cycle(name or [None])))
    default: Any = [None]
    choices: Any = product(data or default, named, alpha or default, mode or default)
    return [
        (RunSpec(d, alpha=a, mode=m, **source, **shared), called) for d, (source, called), a, m in choices
    ]


def rows_of(
    methods: Sequence[str], values: Mapping[str, Sequence[Any]], best: str | None = None
) -> list[MethodRow]:
    """Each method at every combination of the values that apply to it, and that it does not state itself.

    `best` applies to the methods for which no value is given.

    >>> [row.setting.key for row in rows_of(["prior tau=1", "frontier"], {"tail_weight": [0.3, 0.7]})]
    ['prior tau=1.0', 'frontier tail_weight=0.3', 'frontier tail_weight=0.7']
    """
    rows, used = [], set[str]()
    for text in methods or ["none"]:
        method, stated = method_and_values(text)
        declared = Setting.of(method).values.keys()
        about = {
            word: stated.pop(word) for word in ("alpha", "best", "label") if word in stated.keys() - declared
        }
        shared = {name: given for name, given in values.items() if name in declared - stated.keys()}
        used |= shared.keys()
        fixed = frozenset(p.name for p in Setting.of(method).method.parameters) & {*stated, *shared}
        if fixed and "best" in about and not Setting.of(method).free(fixed):
            raise InputError(
                f"{text!r} has no parameter left to choose on validation. Leave out best, or the value of "
                f"{' or '.join(sorted(fixed))}."
            )
        if "alpha" in about and not about["alpha"].isdecimal():
            raise InputError(f"alpha must be a whole number in {text!r}.")
        alpha = int(about["alpha"]) if "alpha" in about else None
        chosen_by = about.get("best", None if fixed else best)
        for combination in product(*shared.values()):
            setting = Setting.of(method, **stated, **dict(zip(shared, combination)))
            rows.append(MethodRow(setting, alpha, chosen_by, about.get("label"), fixed))
    if unused := sorted(values.keys() - used):
        raise InputError(
            f"{', '.join(unused)} applies to none of the methods {', '.join(methods or ['none'])}."
        )
    return rows
