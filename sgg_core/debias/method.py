"""How a method declares itself. Sliders and command options are made from these declarations."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.scores import Readout
from sgg_core.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """A number that a method takes. It becomes a slider, an option of the commands and a keyword of `evaluate`.

    `symbol` and `meaning` label the slider, and `help` explains it. It runs from `low` to `high` by `step`.

    >>> Parameter("tau", "τ", "strength", "0 changes nothing.", 0.5, 0.0, 1.0, 0.25).grid()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """

    name: str
    symbol: str
    meaning: str
    help: str
    default: float
    low: float
    high: float
    step: float  # an int for a parameter that takes whole numbers
    bounded: bool = True  # False where `low` and `high` are only the ends of its slider

    def checked(self, value: Any) -> float:
        """From a number, or from one that is written as text."""
        whole, number = isinstance(self.step, int), math.nan
        low, high = (self.low, self.high) if self.bounded else (-math.inf, math.inf)
        with suppress(TypeError, ValueError):
            number = float(value)
        if not (math.isfinite(number) and low <= number <= high) or (whole and not number.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{self.name} must be {kind} from {low:g} to {high:g}, not {value}.")
        return int(number) if whole else round(number, 10)

    def grid(self, steps: int | None = None) -> list[float]:
        """Evenly spaced values from end to end; by default, every position of the slider."""
        values = np.linspace(self.low, self.high, steps or round((self.high - self.low) / self.step) + 1)
        digits = 0 if isinstance(self.step, int) else 10
        return list(map(self.checked, np.unique(values.round(digits))))


TAIL_WEIGHT = Parameter(
    "tail_weight", "λ", "tail weight", "0 favours R, and 1 favours mR.", 0.5, 0.0, 1.0, 0.05
)


@dataclass(frozen=True)
class Choice:
    name: str
    symbol: str
    help: str
    options: tuple[tuple[str, str], ...]  # each value and its label, the default first
    replaces: str = ""  # a parameter that only the default uses

    @property
    def default(self) -> str:
        return self.options[0][0]

    def checked(self, value: Any) -> str:
        if value not in dict(self.options):
            raise InputError(f"{self.name} must be one of {', '.join(dict(self.options))}, not {value!r}.")
        return str(value)


@dataclass(frozen=True, eq=False)
class Method:
    """A debiasing method. It fits factors, or gives new scores by `rescore`, or leaves the scores as they are.

    Commands call it by its `name`, tables by its `label`, and the sidebar shows its `summary`.

    >>> Method("inverse", "Inverse", "Divides by the prior.", lambda seen: Adjustment(1 / seen.priors)).controls
    ()
    """

    name: str
    label: str
    summary: str
    fit: Callable[..., Adjustment] | None  # from Evidence and the parameters by name
    parameters: tuple[Parameter, ...] = ()  # the first is the one that a sweep moves
    choices: tuple[Choice, ...] = ()
    readout: Readout = "softmax"  # a choice named "readout" overrides it
    # What is fitted on: Evidence of the fitting images' scores, the training counts, DLFE's record, or the pairs.
    needs: Literal["scores", "counts", "record", "pairs", "nothing"] = "scores"
    fits_from_card: Callable[..., bool] | None = None  # whether what a model carries serves these parameters
    rescore: Callable[..., np.ndarray] | None = None  # from pairs, what was learned, and the parameters
    learn: Callable[..., Any] | None = None  # from the fitting pairs, their triplets, and `learned_with`
    learned_with: tuple[str, ...] = ()

    @property
    def controls(self) -> tuple[Parameter | Choice, ...]:
        return (*self.parameters, *self.choices)
