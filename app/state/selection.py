"""What the sidebar says, and the runs and evaluations that follow from it."""

from dataclasses import dataclass, replace

import msgspec

from sgg_core.analysis.comparison import Comparison
from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.store import NotTrained, find_model
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support.lazy import cached_property

from . import choices


@dataclass(frozen=True)
class Pick:
    """A run and a setting by the sidebar's labels, to keep in the address."""

    data: str
    model: str
    alpha: int | None
    mode: Mode | None
    setting: str  # its key

    @property
    def token(self) -> str:
        return msgspec.json.encode(list(vars(self).values())).decode()

    @staticmethod
    def parse(token: str) -> "Pick | None":
        try:
            return Pick(*msgspec.json.decode(token, type=tuple[str, str, int | None, Mode | None, str]))
        except msgspec.MsgspecError:
            return None

    def source(self) -> RunSpec:
        data = choices.datasets().get(self.data)
        if data is None or (source := choices.scorers(data).get(self.model)) is None:
            raise InputError(f"The model {self.model} on {self.data} is no longer there.")
        return replace(source, alpha=self.alpha, mode=self.mode)


@dataclass(frozen=True)
class Selection:
    """Nothing is opened until a page reads it."""

    pick: Pick
    source: RunSpec
    setting: Setting
    split: str
    k: int
    graph_constraint: bool
    pinned: Pick | None = None  # the baseline, in place of the unadjusted α = 0 model

    @cached_property
    def dataset(self) -> Dataset | None:
        """None for predictions that came without one."""
        return self.source.open_dataset()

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
        return self.source.open()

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
        at_zero = replace(self.pick, alpha=0, setting="none") if 0 in self.source.alphas else None
        for candidate in filter(None, [self.pinned, at_zero]):
            try:
                before = self.evaluate_pick(candidate)
                if before.scenes.has_triplets_of(self.after.scenes):
                    return before
            except InputError:
                continue  # the Compare page says what is wrong with a pin
        return self.evaluate(self.run, Setting.of("none"))

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.before, self.after)

    def evaluate(self, run: Run, setting: Setting) -> Evaluation:
        return run.evaluate(setting, split=self.split, k=self.k, graph_constraint=self.graph_constraint)

    def evaluate_pick(self, pick: Pick) -> Evaluation:
        same_family = (pick.data, pick.model, pick.mode) == (self.pick.data, self.pick.model, self.pick.mode)
        source = self.source.at(pick.alpha) if same_family else pick.source()
        return self.evaluate(source.open(), Setting.parse(pick.setting))
