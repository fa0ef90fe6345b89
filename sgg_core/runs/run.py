"""A run: what `open_run` gives, and where every evaluation starts."""

from typing import Any

from sgg_core.debias.setting import MethodLike, Setting
from sgg_core.runs.evaluation import Evaluation, evaluate
from sgg_core.runs.scorer import Scorer


class Run(Scorer):
    def evaluate(
        self,
        method: MethodLike = "none",
        *,
        split: str | None = None,
        k: int = 100,
        graph_constraint: bool = True,
        **parameters: Any,
    ) -> Evaluation:
        """`method` is a name, a `Setting` or your own function. By default, the split is the one to report on."""
        return evaluate(self, Setting.of(method, **parameters), split, k, graph_constraint)

    def __repr__(self) -> str:
        return f"<Run of {self.label} in {self.protocol}, on {' and '.join(self.splits)}>"
