"""How a method declares itself. Sliders and command options are made from these declarations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.scores import Readout
from sgg_core.errors import InputError


@dataclass(frozen=True)
class Parameter:
    name: str
    symbol: str
    meaning: str
    help: str
    default: float
    low: float
    high: float
    step: float  # an int for a parameter that takes whole numbers

    def checked(self, value: Any) -> float:
        whole = isinstance(self.step, int)
        if isinstance(value, str) or not self.low <= value <= self.high or (whole and value != int(value)):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{self.name} must be {kind} from {self.low:g} to {self.high:g}, not {value}.")
        return int(value) if whole else round(float(value), 10)

    def grid(self, steps: int | None = None) -> list[float]:
        """Evenly spaced values from end to end; by default, every position of the slider."""
        values = np.linspace(self.low, self.high, steps or round((self.high - self.low) / self.step) + 1)
        return [
            self.checked(value) for value in np.unique(values.round(0 if isinstance(self.step, int) else 10))
        ]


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


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str
    fit: Callable[..., Adjustment] | None  # from Evidence and the parameters by name; None scales nothing
    parameters: tuple[Parameter, ...] = ()  # the first is the one that a sweep moves
    choices: tuple[Choice, ...] = ()
    readout: Readout = "softmax"  # a choice named "readout" overrides it
    # What `fit` reads: the fitting images' scores, only the training counts, or only DLFE's record.
    needs: Literal["scores", "counts", "record"] = "scores"

    @property
    def controls(self) -> tuple[Parameter | Choice, ...]:
        return (*self.parameters, *self.choices)
