"""A run under one setting: the object that pages, commands and notebooks all read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sgg_core.adjustment import CrossFitted, Fitted
from sgg_core.data.scenes import Scenes
from sgg_core.debias.setting import Setting
from sgg_core.evaluation import intervals as bootstrap
from sgg_core.evaluation.metrics import KS, accuracy, metric_name, recall_metrics, recalls
from sgg_core.evaluation.ranking import best_predicates
from sgg_core.evaluation.recall import HitRanks
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.result import Provenance, Result
from sgg_core.support.lazy import cached_property

if TYPE_CHECKING:
    from sgg_core.runs.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Made by `Run.evaluate`. Each part is worked out when it is first read."""

    run: Run
    setting: Setting
    split: str
    k: int
    graph_constraint: bool

    @property
    def scenes(self) -> Scenes:
        return self.run.scenes(self.split)

    @property
    def trial(self) -> Trial:
        return self.run.trial(self.split, self.setting.readout)

    @property
    def label(self) -> str:
        return f"{self.run.label}: {self.setting_label}"

    @property
    def setting_label(self) -> str:
        return self.setting.label + " (cross-fitted)" * isinstance(self.fitted, CrossFitted)

    def but(
        self, setting: Setting | None = None, *, run: Run | None = None, graph_constraint: bool | None = None
    ) -> Evaluation:
        """The same in all that is not given."""
        constrained = self.graph_constraint if graph_constraint is None else graph_constraint
        return (run or self.run).evaluate(
            setting or self.setting, split=self.split, k=self.k, graph_constraint=constrained
        )

    def metric_name(self, name: str) -> str:
        """Such as 'ng-mR@50' for 'mR'."""
        return metric_name(name, self.k, self.graph_constraint)

    @property
    def ks(self) -> list[int]:
        return sorted({*KS, self.k})

    @cached_property
    def fitted(self) -> Fitted:
        return self.run.fitting(self.setting, self.split).fit(self.setting)

    @cached_property
    def outcome(self) -> HitRanks:
        return self.trial.outcome(self.fitted, self.graph_constraint)

    @property
    def hits(self) -> np.ndarray:
        """(true triplets,) bool."""
        return self.outcome.hits(self.k)

    @cached_property
    def headline(self) -> dict[str, float]:
        """R, mR and F."""
        return self.outcome.headline(self.k)

    @property
    def recalls(self) -> dict[str, float]:
        """R, mR and F, and also MR, zR and the groups' recall."""
        return recalls(self.outcome, self.k, self.run.counts, self.zero_shot)

    @cached_property
    def metrics(self) -> dict[str, float]:
        """`recalls` at 20, 50, 100 and k, by their full names."""
        return recall_metrics({self.graph_constraint: self.outcome}, self.ks, self.run.counts, self.zero_shot)

    @cached_property
    def per_predicate(self) -> np.ndarray:
        return self.outcome.per_predicate(self.k)

    @cached_property
    def said(self) -> np.ndarray:
        """(true triplets,): the best predicate of each one's own pair; −1 where it has no such pair."""
        said, (triplets, pairs) = np.full(len(self.scenes.predicates), -1, np.int32), self.trial.own_pairs
        said[triplets] = best_predicates(self.trial.scores, self.fitted, pairs)
        return said

    @property
    def zero_shot(self) -> np.ndarray | None:
        return self.run.zero_shot(self.split)

    @cached_property
    def provenance(self) -> Provenance:
        run, tally = self.run, self.trial.tally
        notes = list(run.notes(self.split))
        if blank := self.trial.images_without_predictions:
            notes.append(f"{blank:,} images have true triplets and no prediction; they score 0.")
        if absent := int((tally.support == 0).sum()):
            notes.append(
                f"{absent} of {len(tally.support)} predicates have no true triplet here and count 0 in mR; "
                "present-mR leaves them out."
            )
        whole = run.dataset.splits.get("test") if run.dataset and run.dataset.standard else None
        return Provenance(
            dataset=run.dataset.name if run.dataset else "the truth in the predictions file",
            split=run.split_of_dataset(self.split),
            mode=run.mode,
            model=run.name,
            alpha=run.alpha,
            method=self.setting.method.name,
            parameters=self.setting.values,
            setting=self.setting.label,
            fitted_on=run.fitting(self.setting, self.split).evidence[0].source,
            cross_fitted=isinstance(self.fitted, CrossFitted),
            images=tally.scored_images,
            simulated=run.simulated,
            standard=bool(whole and np.array_equal(np.sort(whole.image_ids), np.sort(self.scenes.image_ids))),
            notes=notes,
        )

    def result(self, intervals: bool = False, zero_shot: np.ndarray | None = None) -> Result:
        """Every metric at 20, 50, 100 and k. `zero_shot` lists triplet codes to use for zR instead."""
        unseen = self.zero_shot if zero_shot is None else np.isin(self.scenes.triplet_codes, zero_shot)
        outcomes = {side: self.but(graph_constraint=side).outcome for side in (True, False)}
        names, provenance = self.run.vocabulary.predicates, self.provenance
        if zero_shot is not None and unseen is not None:
            note = f"zR is over the list that was given, which holds {unseen.sum():,} of the true triplets."
            provenance = replace(provenance, notes=[*provenance.notes, note])
        return Result(
            provenance,
            recall_metrics(outcomes, self.ks, self.run.counts, unseen)
            | accuracy(self.trial, self.fitted, self.ks),
            {str(k): dict(zip(names, outcomes[True].per_predicate(k).tolist())) for k in self.ks},
            dict(zip(names, self.trial.tally.support.tolist())),
            {
                metric_name(name, k, side): interval
                for side in (outcomes if intervals else ())
                for k in self.ks
                for name, interval in bootstrap.intervals(outcomes[side], k).items()
            },
        )

    def __repr__(self) -> str:
        figures = ", ".join(f"{self.metric_name(name)} {value:.1f}" for name, value in self.headline.items())
        return f"<{self.label} on {self.provenance.dataset} ({self.split}): {figures}>"


def labels_apart(first: Evaluation, second: Evaluation) -> list[str]:
    """Their labels, with the mode and the dataset where these differ."""
    settings = [(each.provenance.mode_name, each.provenance.dataset) for each in (first, second)]
    differing = [values for values in zip(*settings) if values[0] != values[1]]
    return [
        each.label + "".join(f", {values[n]}" for values in differing)
        for n, each in enumerate((first, second))
    ]
