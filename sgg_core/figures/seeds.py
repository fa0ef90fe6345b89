"""Several comparisons as seeds of one model and of its baseline: their mean, and their standard deviation."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields

import numpy as np
import pandas as pd

from sgg_core.analysis.comparison import Comparison
from sgg_core.errors import InputError
from sgg_core.figures.style import spread_of
from sgg_core.runs.alphas import alpha_label
from sgg_core.runs.comparable import why_not_comparable
from sgg_core.runs.evaluation import Evaluation

Measure = Callable[[Evaluation], pd.Series]


class Seeds:
    """A run that stands on one side of several comparisons, as a shared baseline does, counts once there."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        if not comparisons:
            raise InputError("A chart needs at least one comparison.")
        self.comparisons = comparisons
        self.after = _seeds([each.after for each in comparisons])
        self.before = _seeds([each.before for each in comparisons])
        self.sides = {"before": self.before, "after": self.after}
        self.several = len(self.before) > 1 or len(self.after) > 1
        # Whether both sides are the same models or files, at any α.
        self.paired = {each.run.source for each in self.before} == {each.run.source for each in self.after}

    def frame(self, measure: Measure) -> pd.DataFrame:
        """Each side's mean and, if it has seeds, their spread."""
        columns = {}
        for side, seeds in self.sides.items():
            values = pd.concat(map(measure, seeds), axis=1)
            columns[side] = values.mean(axis=1)
            if len(seeds) > 1:
                columns[spread_of(side)] = values.std(axis=1)
        return pd.concat(columns, axis=1)

    def change(self, measure: Measure) -> pd.DataFrame:
        """Two methods on the same runs are compared seed by seed. Other runs vary independently."""
        old, new = ({each.run.source: measure(each) for each in seeds} for seeds in self.sides.values())
        before, after = (pd.concat(list(side.values()), axis=1) for side in (old, new))
        change = pd.DataFrame({"change": after.mean(axis=1) - before.mean(axis=1)})
        if self.paired:
            spread = pd.concat([new[run] - old[run] for run in new], axis=1).std(axis=1)
        else:
            spread = np.hypot(before.std(axis=1).fillna(0), after.std(axis=1).fillna(0))
        return change.assign(**{spread_of("change"): spread}) if self.several else change

    def note(self, names: dict[str, str]) -> str:
        """What a band or an error bar is. `names` has what each side is called."""
        counts = {side: len(seeds) for side, seeds in self.sides.items()}
        if len(set(counts.values())) == 1:
            seeds = f"{counts['after']} seeds"
        else:
            seeds = "seeds: " + ", ".join(f"{count} of {names[side]}" for side, count in counts.items())
        return f"mean ± one standard deviation over {seeds}" if self.several else ""


def _seeds(evaluations: list[Evaluation]) -> list[Evaluation]:
    first, seeds = evaluations[0], dict[Hashable, Evaluation]()
    for each in evaluations:
        if reason := _why_not_seeds(first, each):
            raise InputError(f"{reason} So they are not seeds of one model, and have no mean.")
        if seeds.setdefault(each.run.source, each).setting.key != each.setting.key:
            raise InputError(f"{each.run.label} is given with two settings. Seeds are different runs.")
    return list(seeds.values())


def _why_not_seeds(first: Evaluation, second: Evaluation) -> str | None:
    """Their parameters may differ, since each seed may choose its own on validation."""
    one, other = _facts(first), _facts(second)
    for name in one:
        if other.get(name, one[name]) != one[name]:
            return f"{first.run.name} and {second.run.name} differ in {name}: {one[name]}, and {other[name]}."
    return why_not_comparable(first, second)


def _facts(evaluation: Evaluation) -> dict[str, object]:
    run = evaluation.run
    recipe = {f.name: getattr(run.card.recipe, f.name) for f in fields(run.card.recipe)} if run.card else {}
    return {
        "the metric": evaluation.metric_name("R"),
        "P-Loss": alpha_label(run.alpha, run.alpha_source, run.population_kind) or "α 0",
        "the method": evaluation.setting.title,
        "their saved adjustment": ", then ".join(each.method for each in run.origin.adjustments) or "none",
    } | {f"their training's {name}": value for name, value in recipe.items() if name != "seed"}
