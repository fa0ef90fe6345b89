"""R and mR along a method's main parameter, as a result to print or keep."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sgg_core.data.provenance import Provenance
from sgg_core.debias import METHODS
from sgg_core.errors import InputError
from sgg_core.runs import remarks
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.tuning import point
from sgg_core.support.progress import track

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Sweep:
    provenance: Provenance

    parameter: str
    points: dict[float, dict[str, float]]  # the metrics at each value

    def to_dict(self) -> dict[str, Any]:
        points = [{"value": value, "metrics": metrics} for value, metrics in self.points.items()]
        return remarks.as_dict(self.provenance) | {"parameter": self.parameter, "points": points}

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame.from_dict(self.points, orient="index").rename_axis(self.parameter)

    def __repr__(self) -> str:
        frame = self.to_frame().rename(index="{:g}".format).reset_index()
        table = frame.to_string(index=False, float_format="%.2f")
        return "\n".join([remarks.as_text(self.provenance), "", "In percent:", table])


def sweep(evaluation: Evaluation, steps: int = 11) -> Sweep:
    """R, mR and F at `steps` values of the main parameter of the evaluation's method, from end to end.

    A parameter that takes whole numbers may give fewer. Raises `InputError` for a method without parameters.

    >>> from sgg_core import open_run
    >>> list(sweep(open_run("simulated:100").evaluate("frontier"), steps=3).points)
    [0.0, 0.5, 1.0]
    """
    method = evaluation.setting.method
    if not method.parameters:
        choices = ", ".join(name for name, other in METHODS.items() if other.parameters)
        raise InputError(f"Method {method.name} has no parameter to sweep. Choose from {choices}.")
    main, setting = method.parameters[0], evaluation.setting
    settings = track(setting.along(steps), f"Sweeping {method.label}")
    points = {each.values[main.name]: point(evaluation, each).headlines for each in settings}
    others = setting.values
    value = others.pop(main.name)
    label = setting.label.replace(f"{main.symbol} {value:g}", f"{main.symbol} {main.low:g} to {main.high:g}")
    *earlier, own = evaluation.adjustments
    adjustments = (*earlier, replace(own, parameters=others, setting=label))
    return Sweep(replace(evaluation.provenance, adjustments=adjustments), main.name, points)
