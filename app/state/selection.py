"""The runs and evaluations that follow from a view."""

from dataclasses import dataclass, replace
from typing import Any

from sgg_core.analysis.comparison import Comparison
from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.store import NotTrained, find_model
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support.lazy import cached_property

from . import choices
from .view import Pick, View
from .waiting import wait_for


@dataclass(frozen=True)
class Selection:
    """Nothing is opened until a page reads it. Scoring goes on in the background if the page stops waiting."""

    view: View

    def but(self, **changes: Any) -> "Selection":
        return Selection(replace(self.view, **changes))

    @property
    def setting(self) -> Setting:
        return self.view.setting

    @property
    def split(self) -> str:
        return self.view.split

    @property
    def k(self) -> int:
        return self.view.k

    @property
    def graph_constraint(self) -> bool:
        return self.view.graph_constraint

    @cached_property
    def pick(self) -> Pick:
        view = self.view
        data, mode = ("", None) if view.model in choices.imported() else (view.data, view.mode)
        return Pick(data, view.model, view.alpha, mode, view.setting.key, view.populations)

    @cached_property
    def source(self) -> RunSpec:
        return choices.spec_of(self.pick)

    @cached_property
    def why_no_alpha(self) -> str | None:
        return "α changes training, so it cannot move for saved scores." if self.view.alpha is None else None

    @property
    def idle_parameters(self) -> set[str]:
        """Those that the chosen variant of the method does not read."""
        values = self.setting.values
        return {each.replaces for each in self.setting.method.choices if values[each.name] != each.default}

    @cached_property
    def dataset(self) -> Dataset | None:
        """None for predictions that came without one."""
        return wait_for(("dataset", self.source.at(None)), "Opening the dataset", self.source.open_dataset)

    @property
    def simulated(self) -> bool:
        return (
            self.run.simulated if self.source.predictions else bool(self.dataset and self.dataset.simulated)
        )

    @property
    def card(self) -> ModelCard | None:
        """None for imported predictions."""
        return None if self.source.predictions else find_model(self.source.model, self.source.alpha)

    @cached_property
    def run(self) -> Run:
        if self.source.model and not self.source.alphas:
            raise NotTrained(self.source.model, self.source.alpha or 0)
        return _opened(self.source)

    @cached_property
    def training(self) -> Scenes:
        """What to describe the data by. It needs no model where the dataset has a training split."""
        if self.source.alpha in self.source.alphas or not (self.dataset and "train" in self.dataset.splits):
            return self.run.reference_scenes
        return self.dataset.splits["train"]

    @cached_property
    def after(self) -> Evaluation:
        return self.evaluate(self.run, self.setting)

    @cached_property
    def before(self) -> Evaluation:
        """The pinned baseline or else the unadjusted α = 0 model, if it is of the very same scenes."""
        at_zero = self.pick.but(alpha=0, setting="none") if 0 in self.source.alphas else None
        for candidate in filter(None, [self.view.baseline, at_zero]):
            try:
                before = self.evaluate_pick(candidate)
                if before.scenes.has_triplets_of(self.after.scenes):
                    return before
            except InputError:
                continue  # the Compare page says what is wrong with a pin
        return self.evaluate(self.run, UNADJUSTED)

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.before, self.after)

    def evaluate(self, run: Run, setting: Setting) -> Evaluation:
        evaluation = run.evaluate(setting, split=self.split, k=self.k, graph_constraint=self.graph_constraint)
        wait_for((run, self.split, setting.readout), f"Scoring with {run.label}", lambda: evaluation.trial)
        wait_for(evaluation, f"Evaluating {setting.title}", lambda: evaluation.headline)
        return evaluation

    def evaluate_pick(self, pick: Pick) -> Evaluation:
        return self.evaluate(_opened(choices.spec_of(pick)), Setting.parse(pick.setting))


def _opened(spec: RunSpec) -> Run:
    return wait_for(spec, "Opening the run", spec.open)
