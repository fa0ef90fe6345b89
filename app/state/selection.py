"""The runs and evaluations that follow from a view."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import msgspec

from sgg_core.analysis.comparison import Comparison
from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.formats.relatives import implications
from sgg_core.models.store import NotTrained
from sgg_core.runs.comparable import baseline_of, on_images_of, why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support import background
from sgg_core.support.lazy import cached_property

from . import choices, held
from .navigation import PAGES
from .view import KeptRow, Pick, Split, View
from .waiting import result_of, wait_for


@dataclass(frozen=True)
class Selection:
    """Nothing is opened until a page reads it. Scoring goes on in the background if the page stops waiting."""

    view: View

    def but(self, **changes: Any) -> "Selection":
        return Selection(replace(self.view, **changes))

    def of(self, pick: Pick) -> "Selection":
        """The same with another run and setting."""
        run = {"data": pick.data, "model": pick.model, "mode": pick.mode, "populations": pick.populations}
        return self.but(**run, alpha=pick.alpha, setting=Setting.parse(pick.setting))

    def of_row(self, row: KeptRow) -> "Selection":
        """As it was when the row was kept."""
        assert row.rules
        try:
            aliases = tuple(held.parse(tuple, digest) for digest in row.rules.aliases)
        except KeyError:
            raise InputError(
                "The app no longer holds this row's aliases. Apply them on the Aliases page, and keep the row again."
            ) from None
        rules = msgspec.structs.asdict(row.rules) | {"aliases": aliases}
        return self.of(row).but(split=row.split, baseline=row.baseline, **rules)

    @property
    def setting(self) -> Setting:
        return self.view.setting

    @property
    def split(self) -> str:
        return self.view.split

    @cached_property
    def pick(self) -> Pick:
        view = self.view
        data, mode = ("", None) if view.model in choices.imported() else (view.data, view.mode)
        return Pick(data, view.model, view.alpha, mode, view.setting.key, view.populations)

    @cached_property
    def source(self) -> RunSpec:
        return choices.spec_of(self.pick, choices.protocol_of(self.view))

    @cached_property
    def trained(self) -> Run | None:
        """The model or file with the lowest α, which tells the sidebar what to offer. None if it cannot open."""
        try:
            return _opened(replace(self.source, alpha=None, populations=None))
        except (InputError, OSError):
            return None

    @cached_property
    def alphas(self) -> list[int]:
        """Where the α slider can stand."""
        if self.trained is None:
            return [self.view.alpha]
        if not self.trained.why_not_derived():
            return list(range(MAX_ALPHA + 1))
        return sorted({self.view.alpha, *(self.source.possible_alphas or [self.trained.alpha or 0])})

    @property
    def why_no_alpha(self) -> str | None:
        """Why the α slider cannot move, if it cannot."""
        if len(self.alphas) > 1:
            return None
        return self.trained.why_not_derived() if self.trained else "α needs a model that can be scored."

    def settled(self) -> tuple[View, list[str]]:
        """The view with a split, a method and synonyms that fit its run, and a sentence on each that was changed."""
        view, run, changes = self.view, self.trained, []
        if run and self.source.predictions and view.data not in choices.datasets():
            view = replace(view, data=next(iter(choices.datasets())))  # which the predictions do not use
        if run and view.split not in run.splits:
            if view.split != "test":
                changes.append(f"{run.name} has no {view.split} split, so {run.splits[-1]} is shown.")
            view = replace(view, split=cast(Split, run.splits[-1]))
        if run and not run.has_probabilities and view.setting.method.fit and PAGES[view.page].shows_data:
            changes.append(
                f"{view.setting.title} needs a probability for every predicate, and {run.name} only lists "
                "triplets, so it is shown with no adjustment."
            )
            view = replace(view, setting=UNADJUSTED)
        try:
            _ = run and view.relatives and implications(view.relatives, run.vocabulary.predicates)
        except InputError as error:
            view = replace(view, relatives=None)
            changes.append(f"The bundled list of synonyms is used again. {error}")
        return view, changes

    @cached_property
    def dataset(self) -> Dataset | None:
        """None for predictions that came without one."""
        return wait_for(("dataset", self.source.at(None)), "Opening the dataset", self.source.open_dataset)

    @property
    def simulated(self) -> bool:
        with suppress(InputError, OSError):  # the page says what is wrong, and may have other runs to show
            if self.source.predictions:
                return (self.trained or self.run).simulated
            return bool(self.dataset and self.dataset.simulated)
        return False

    @cached_property
    def run(self) -> Run:
        if self.source.model and not self.source.alphas:
            raise NotTrained(self.source.model, self.source.alpha or 0)
        return _opened(self.source)

    @cached_property
    def training(self) -> Scenes:
        """What to describe the data by. It needs no model."""
        if self.trained is None and self.dataset and not self.source.predictions:
            return self.dataset.splits.get("train") or next(iter(self.dataset.splits.values()))
        return (self.trained or self.run).reference_scenes

    @cached_property
    def after(self) -> Evaluation:
        return self.evaluate(self.run, self.setting)

    @cached_property
    def pinned(self) -> Evaluation | None:
        """The pinned baseline on the sidebar's images, if it is comparable there."""
        with suppress(InputError):  # the Compare page says what is wrong with a pin
            if self.view.baseline:
                pinned = on_images_of(self.of(self.view.baseline).after, self.after)
                return None if why_not_comparable(pinned, self.after) else pinned
        return None

    @cached_property
    def before(self) -> Evaluation:
        """The pinned baseline if it is comparable, and otherwise the same model at α 0 with no adjustment."""
        after, pinned = self.after, self.pinned
        before = wait_for(
            ("baseline", after, pinned), "Opening the baseline", lambda: baseline_of(after, pinned)
        )
        return self.evaluate(before.run, before.setting)

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.before, self.after, self.view.relatives)

    def scoring(self, run: Run, readout: Readout) -> background.Task[MatchedScores]:
        return background.start((run, self.split, readout), lambda: run.trial(self.split, readout))

    def evaluate(self, run: Run, setting: Setting) -> Evaluation:
        view = self.view
        evaluation = run.evaluate(setting, split=view.split, k=view.k, graph_constraint=view.graph_constraint)
        for each in [run.without_p_loss, run] if run.step else [run]:
            result_of(self.scoring(each, setting.readout), f"Scoring with {each.label}")
        wait_for(evaluation, f"Evaluating {setting.title}", lambda: evaluation.headline)
        return evaluation


def _opened(spec: RunSpec) -> Run:
    return wait_for(spec, "Opening the run", spec.open)
