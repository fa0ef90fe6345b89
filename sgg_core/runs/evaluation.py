"""A run under one setting: the object that pages, commands and notebooks all read.

The way from scores to a result is `trial` → `fitted` → `outcome` → `metrics`.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.scenes import Scenes
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.evaluation import intervals as bootstrap
from sgg_core.evaluation.metrics import (
    KS,
    accuracy,
    fair_metrics,
    metric_name,
    precision_metrics,
    recall_metrics,
    recalls,
)
from sgg_core.evaluation.ranking import best_predicates
from sgg_core.evaluation.recall import HitRanks
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.result import Provenance, Result
from sgg_core.runs.scorer import Scorer
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Made by `Run.evaluate`. Each part is worked out when it is first read."""

    run: Scorer
    setting: Setting
    split: str
    k: int
    graph_constraint: bool
    rescored: Trial | None = None  # after a user's function

    @staticmethod
    def of(run: Scorer, setting: Setting, split: str, k: int, graph_constraint: bool) -> "Evaluation":
        if split not in run.splits:
            raise InputError(
                f"{run.name} can be scored on {' or '.join(run.splits)} here, not on {split}. "
                f"Choose the {run.splits[-1]} split."
            )
        if k < 1:
            raise InputError(f"k must be 1 or more, not {k}.")
        if reason := run.why_not(setting):
            raise InputError(reason)
        # A user's function runs at once, since the variables that it reads may change.
        rescored = run.rescored_by(setting, split) if setting.method.rescore else None
        return Evaluation(run, setting, split, k, graph_constraint, rescored)

    @property
    def scenes(self) -> Scenes:
        return self.run.scenes(self.split)

    @property
    def trial(self) -> Trial:
        return self.rescored or self.run.trial(self.split, self.setting.readout)

    @cached_property
    def fitted(self) -> Fitted:
        return self.run.fitting(self.setting, self.split).fit(self.setting)

    @cached_property
    def outcome(self) -> HitRanks:
        return self.run.counted(self.trial.outcome(self.fitted, self.graph_constraint), self.split)

    @cached_property
    def metrics(self) -> dict[str, float]:
        """`recalls` at 20, 50, 100 and k, by their full names."""
        return recall_metrics({self.graph_constraint: self.outcome}, self.ks, self.run.counts, self.zero_shot)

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
    def per_predicate(self) -> np.ndarray:
        return self.outcome.per_predicate(self.k)

    @cached_property
    def said(self) -> np.ndarray:
        """(true triplets,): the top predicate of each one's own pair; −1 where that pair predicts nothing."""
        top, (triplets, pairs) = np.full(len(self.scenes.predicates), -1, np.int32), self.trial.own_pairs
        top[triplets] = best_predicates(self.trial.scores, self.fitted, pairs)
        return top

    @cached_property
    def answers(self) -> np.ndarray:
        """The same, but for a hit it is the predicate that hit, which an overlapping pair may have predicted."""
        return np.where(self.hits, self.scenes.predicates, self.said)

    @property
    def zero_shot(self) -> np.ndarray | None:
        return self.run.zero_shot(self.split)

    @property
    def ks(self) -> list[int]:
        return sorted({*KS, self.k})

    @property
    def cross_fitted(self) -> bool:
        return self.run.fitting(self.setting, self.split).fold_of_image is not None

    @property
    def label(self) -> str:
        return f"{self.run.label}: {self.setting_label}"

    @property
    def setting_label(self) -> str:
        return f"{self.setting.label} (cross-fitted)" if self.cross_fitted else self.setting.label

    def metric_name(self, name: str) -> str:
        """Such as 'ng-mR@50' for 'mR'."""
        return metric_name(name, self.k, self.graph_constraint)

    def but(
        self,
        setting: Setting | None = None,
        *,
        run: Scorer | None = None,
        graph_constraint: bool | None = None,
    ) -> "Evaluation":
        """The same in all that is not given."""
        constrained = self.graph_constraint if graph_constraint is None else graph_constraint
        if self.rescored and not (setting or run):
            unchanged = constrained == self.graph_constraint
            return self if unchanged else replace(self, graph_constraint=constrained)
        return evaluate(run or self.run, setting or self.setting, self.split, self.k, constrained)

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance.of(self.run, self.setting, self.split, self.trial)

    def result(self, intervals: bool = False, zero_shot: np.ndarray | None = None) -> Result:
        """Every metric at 20, 50, 100 and k. `zero_shot` lists triplet codes to use for zR instead."""
        run, trial, ks, notes = self.run, self.trial, self.ks, []
        unseen = self.zero_shot
        if zero_shot is not None:
            unseen = np.isin(self.scenes.triplet_codes, zero_shot)
            notes.append(
                f"zR is over the list that was given, which holds {unseen.sum():,} of the true triplets."
            )
        outcomes = {side: self.but(graph_constraint=side).outcome for side in (True, False)}
        tally, names = outcomes[True].tally, run.vocabulary.predicates
        return Result(
            replace(self.provenance, notes=self.provenance.notes + notes),
            recall_metrics(outcomes, ks, run.counts, unseen)
            | accuracy(trial, self.fitted, ks, tally)
            | fair_metrics(run.counted(trial.fair_outcome(self.fitted), self.split), outcomes[True], ks)
            | precision_metrics(trial, outcomes, ks, whole_list=not run.has_probabilities),
            {str(k): dict(zip(names, outcomes[True].per_predicate(k).tolist())) for k in ks},
            dict(zip(names, tally.support.tolist())),
            {
                metric_name(name, k, side): interval
                for side in (outcomes if intervals else ())
                for k in ks
                for name, interval in bootstrap.intervals(outcomes[side], k).items()
            },
        )

    def __repr__(self) -> str:
        values = ", ".join(f"{self.metric_name(name)} {value:.1f}" for name, value in self.headline.items())
        return f"<{self.label} on {self.provenance.dataset} ({self.split}): {values}>"


def evaluate(run: Scorer, setting: Setting, split: str | None, k: int, graph_constraint: bool) -> Evaluation:
    """The same object as for a recent call, so that pages and visitors share what it has worked out."""
    recent = _recent_of_functions if setting.method.rescore else _recent
    return recent(run, setting, split or run.splits[-1], k, graph_constraint)


_recent = lru_cache(maxsize=128)(Evaluation.of)
_recent_of_functions = lru_cache(maxsize=3)(Evaluation.of)  # each holds a whole copy of the scores


def labels_apart(first: Evaluation, second: Evaluation) -> list[str]:
    """Their labels, with the mode and the dataset where these differ."""
    settings = [(each.provenance.mode_name, each.provenance.dataset) for each in (first, second)]
    differing = [values for values in zip(*settings) if values[0] != values[1]]
    return [
        each.label + "".join(f", {values[n]}" for values in differing)
        for n, each in enumerate((first, second))
    ]
