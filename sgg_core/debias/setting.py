"""A method with a value for each of its parameters."""

import shlex
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.scores import Readout
from sgg_core.debias import METHODS, NICKNAMES
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.method import Choice, Method, Parameter
from sgg_core.debias.steps import CandidatePairs, Step
from sgg_core.debias.user_method import method_of
from sgg_core.errors import InputError


@dataclass(frozen=True)
class Setting:
    """Make one with `Setting.of`, and give it to `Run.evaluate`.

    >>> Setting.of("adaptive", beta=2).label
    'TsCM (class-weighted), β 2, λ 0.5'
    """

    method: Method
    items: tuple[tuple[str, Any], ...]

    @staticmethod
    def of(method: "MethodLike" = "none", **values: Any) -> "Setting":
        """From a method's name, a `Method`, a user's function, or a setting whose other values stay.

        Raises `InputError` for an unknown method or parameter, and for a value that is out of range.
        """
        if isinstance(method, Setting):
            return Setting.of(method.method, **method.values | values)
        if isinstance(method, str):
            known = METHODS | {nickname: METHODS[name] for nickname, name in NICKNAMES.items()}
            known = {name.lower(): each for name, each in known.items()} | known
            if not (found := known.get(method) or known.get(method.lower())):
                raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
            method = found
        elif not isinstance(method, Method):
            method = method_of(method)
        declared = {item.name: item for item in method.controls}
        if unknown := ", ".join(sorted(values.keys() - declared.keys())):
            takes = ", ".join(declared) or "no parameter"
            raise InputError(f"{unknown} does not apply to method {method.name}, which takes {takes}.")
        items = ((name, item.checked(values.get(name, item.default))) for name, item in declared.items())
        return Setting(method, tuple(items))

    @staticmethod
    def parse(key: str) -> "Setting":
        """The setting that has this `key`."""
        method, values = method_and_values(key)
        return Setting.of(method, **values)

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.items)

    def with_values(self, **values: Any) -> "Setting":
        return Setting.of(self, **values)

    def along(self, steps: int | None = None) -> list["Setting"]:
        """This setting at each value of the method's main parameter."""
        if not self.method.parameters:
            return [self]
        main = self.method.parameters[0]
        return [self.with_values(**{main.name: value}) for value in main.grid(steps)]

    def free(self, held: Collection[str] = ()) -> list[Parameter]:
        """Its sliders, but for those that are held. Raises `InputError` if it has no parameter of such a name."""
        Setting.of(self, **{name: self.values.get(name) for name in held})
        return [parameter for parameter in self.method.parameters if parameter.name not in held]

    def everywhere(self, held: Collection[str] = ()) -> list["Setting"]:
        """This setting at every combination of the positions of its sliders that are not held."""
        grids = {parameter.name: parameter.grid() for parameter in self.free(held)}
        return [self.with_values(**dict(zip(grids, values))) for values in product(*grids.values())]

    @property
    def readout(self) -> Readout:
        return self.values.get("readout", self.method.readout)

    @property
    def key(self) -> str:
        """A stable name, such as 'prior tau=0.5'."""
        return " ".join([self.method.name, *(f"{name}={value}" for name, value in self.items)])

    @property
    def title(self) -> str:
        """The method's name. The brackets of its own label describe the default choices."""
        variants = ", ".join(dict(choice.options)[self.values[choice.name]] for choice in self._varied)
        return f"{self.method.label.split(' (')[0]} ({variants})" if variants else self.method.label

    @property
    def label(self) -> str:
        used = [parameter for parameter in self.method.parameters if parameter.name not in self.unused]
        return ", ".join([self.title, *(f"{p.symbol} {self.values[p.name]:g}" for p in used)])

    @property
    def unused(self) -> set[str]:
        """The parameters that the chosen variant does without."""
        return {choice.replaces for choice in self._varied}

    @property
    def _varied(self) -> list[Choice]:
        return [choice for choice in self.method.choices if self.values[choice.name] != choice.default]

    def fit(self, evidence: Evidence) -> Adjustment:
        if self.method.fit is None:
            return Adjustment.identity(len(evidence.counts))
        return self.method.fit(evidence, **self._fitted_with)

    @property
    def fits_from_card(self) -> bool:
        """Whether the evidence that a model carries is enough to fit it."""
        carries = self.method.fits_from_card
        return self.readout == "softmax" and (carries is None or carries(**self._fitted_with))

    @property
    def _fitted_with(self) -> dict[str, Any]:
        return {name: value for name, value in self.items if name != "readout"}

    def step(self, learned: Sequence[Any] = (None,), fold_of_image: np.ndarray | None = None) -> Step:
        """A user's function as a step. Each fold of images gets what was learned on the other folds."""

        def apply(pairs: CandidatePairs, foreground: np.ndarray, background: np.ndarray) -> None:
            assert self.method.rescore is not None
            for fold, fitted in enumerate(learned):
                some = (
                    pairs if fold_of_image is None else pairs.of_images(fold_of_image[pairs._images] == fold)
                )
                if len(some):
                    foreground[some.rows] = self.method.rescore(some, fitted, **self.values)
                    background[some.rows] = some.background

        return apply


def method_and_values(text: str) -> tuple[str, dict[str, str]]:
    """
    >>> method_and_values("frontier tail-weight=0.3 label='Ours, tuned'")
    ('frontier', {'tail_weight': '0.3', 'label': 'Ours, tuned'})
    """
    with suppress(ValueError):
        method, *items = shlex.split(text)
        stated = [(name.replace("-", "_"), value) for name, value in (item.split("=", 1) for item in items)]
        if len(dict(stated)) == len(stated):
            return method, dict(stated)
    raise InputError(f"{text!r} must be a method and then each of its values once, such as 'prior tau=0.3'.")


MethodLike = str | Method | Setting | Callable[..., Any]
UNADJUSTED = Setting.of("none")
TSCM = Setting.of("adaptive")  # on a model trained with the paper's α
FRONTIER = Setting.of("frontier")
