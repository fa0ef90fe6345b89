"""A run under one setting: the object that pages, commands and notebooks all read.

The way from scores to a result is `trial` → `fitted` → `outcome` → `metrics`.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from sgg_core.adjustment import Fitted, adjustment_of
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import BENCHMARK
from sgg_core.data.provenance import Adjusted, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError, option
from sgg_core.evaluation.average_precision import average_precisions, judged
from sgg_core.evaluation.intervals import middle
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.metrics import (
    KS,
    WITHOUT_K,
    accuracy,
    fair_metrics,
    metric_name,
    precision_metrics,
    recall_metrics,
    recalls,
    variant_recalls,
    whole_list_metrics,
)
from sgg_core.evaluation.pair_precision import pair_average_precision
from sgg_core.evaluation.ranking import best_predicates
from sgg_core.evaluation.recall import HitRanks
from sgg_core.runs import remarks
from sgg_core.runs.fitting import fitting_for, rescored_by
from sgg_core.runs.resampling import resamples_of
from sgg_core.runs.result import Result
from sgg_core.support.memo import Recent, remembered

if TYPE_CHECKING:
    from sgg_core.runs.run import Run


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Made by `Run.evaluate`. Each part is worked out when it is first read, and shared with its equals."""

    run: Run
    setting: Setting
    split: str
    k: int
    graph_constraint: bool
    rescored: MatchedScores | None = field(default=None, compare=False)  # after a user's function

    @staticmethod
    def of(
        run: Run,
        setting: Setting,
        split: str,
        k: int,
        graph_constraint: bool,
        rescorings: Recent | None = None,
    ) -> Evaluation:
        if k < 1:
            raise InputError(f"k must be 1 or more, not {k}.")
        if reason := run.why_not_scored(split) or run.why_not(setting):
            raise InputError(reason)
        if not run.has_ranks_at(k, graph_constraint):
            beyond = " with several predicates for a pair" * (run.protocol.pair_limit != 1)
            raise InputError(
                f"{run.name} was cut to each image's best {run.origin.cut_to} triplets under the graph "
                f"constraint, so it has no {metric_name('R', k, graph_constraint)}{beyond}. "
                "Export all the scores, as a .npz."
            )
        rescored = None
        if setting.method.rescore:  # it runs at once, since the variables that it reads may change
            rescored = (rescorings or Recent(0)).get(
                (setting, split), lambda: rescored_by(run, setting, split)
            )
        return Evaluation(run, setting, split, k, graph_constraint, rescored)

    @property
    def scenes(self) -> Scenes:
        return self.run.scenes(self.split)

    @property
    def trial(self) -> MatchedScores:
        return self.rescored or self.run.trial(self.split, self.setting.readout)

    @property
    @remembered
    def fitted(self) -> Fitted:
        return fitting_for(self.run, self.setting, self.split).fit(self.setting)

    @property
    @remembered
    def outcome(self) -> HitRanks:
        return self.trial.outcome(self.fitted, self.graph_constraint)

    @property
    @remembered
    def metrics(self) -> dict[str, float]:
        """`recalls` at 20, 50, 100 and k, by their full names."""
        return recall_metrics({self.graph_constraint: self.outcome}, self.ks, self.run.counts, self.zero_shot)

    @property
    @remembered
    def own_metrics(self) -> dict[str, float]:
        """What the protocol adds to R and mR, such as its groups' recall or wmAP, and the failure rate of responses."""
        evaluation, trial = self.but(graph_constraint=True), self.trial
        groups = tuple(f"{group.name}-R@" for group in trial.hit_weights.groups)
        metrics = {name: value for name, value in evaluation.metrics.items() if name.startswith(groups)}
        if trial.protocol.has_average_precision and self.run.origin.ranked:
            once, counts = np.ones((len(trial.scenes), 1), np.uint8), trial.hit_weights.true_counts[:, None]
            found = average_precisions(judged(trial, self.fitted), once, counts, evaluation.metrics["R@50"])
            metrics |= {name: found[name].item() for name in WITHOUT_K if name in found}
        if (facts := self.run.provenance(self.split)).responses:
            metrics["failure-rate"] = facts.failure_rate
        return metrics | variant_recalls(trial, self.fitted, self.ks)

    @property
    def hits(self) -> np.ndarray:
        """(true triplets,) bool."""
        return self.outcome.hits(self.k)

    @property
    @remembered
    def headline(self) -> dict[str, float]:
        """R, mR and F."""
        return self.outcome.headline(self.k)

    @property
    def recalls(self) -> dict[str, float]:
        """R, mR and F, and also MR, zR and the groups' recall."""
        return recalls(self.outcome, self.k, self.run.counts, self.zero_shot)

    @property
    @remembered
    def per_predicate(self) -> np.ndarray:
        return self.outcome.per_predicate(self.k)

    @property
    @remembered
    def average_precision(self) -> np.ndarray:
        """(K,): each predicate's, over all pairs of all images."""
        if reason := self.why_no_average_precision:
            raise InputError(reason)
        return pair_average_precision(self.trial, self.fitted)

    @property
    def why_no_average_precision(self) -> str | None:
        if not self.run.has_probabilities:
            return f"Average precision needs probabilities, and {self.run.name} only lists triplets."
        # A factor for each predicate is simply left out, but these are in the scores themselves.
        in_scores = self.rescored or adjustment_of(self.fitted, 0).table.size
        if any(
            each.cross_fitted for each in (self.adjustments if in_scores else self.run.origin.adjustments)
        ):
            return (
                f"{self.label} is cross-fitted, so its scores do not rank across folds and have no average "
                f"precision. Fit the method on other images ({option('fit')})."
            )
        return None

    @property
    @remembered
    def said(self) -> np.ndarray:
        """(true triplets,): the top predicate of each one's own pair; −1 where that pair predicts nothing."""
        top, (triplets, pairs) = np.full(len(self.scenes.predicates), -1, np.int32), self.trial.own_pairs
        top[triplets] = best_predicates(self.trial.scores, self.fitted, pairs)
        return top

    @property
    @remembered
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
        return self._adjusted.cross_fitted

    @property
    @remembered
    def _adjusted(self) -> Adjusted:
        return fitting_for(self.run, self.setting, self.split).record(self.setting)

    @property
    def adjustments(self) -> tuple[Adjusted, ...]:
        """Those that the saved scores had already, and then the setting."""
        return self.run.origin.adjustments + (() if self.setting == UNADJUSTED else (self._adjusted,))

    @property
    def label(self) -> str:
        return f"{self.run.label}: {self.setting_label}"

    @property
    def setting_label(self) -> str:
        return ", then ".join(each.label for each in self.adjustments) or self.setting.label

    def metric_name(self, name: str) -> str:
        """Such as 'ng-mR@50' for 'mR'."""
        return name if name in WITHOUT_K else metric_name(name, self.k, self.graph_constraint)

    def but(
        self,
        setting: Setting | None = None,
        *,
        run: Run | None = None,
        k: int | None = None,
        graph_constraint: bool | None = None,
    ) -> Evaluation:
        """The same in all that is not given."""
        constrained = self.graph_constraint if graph_constraint is None else graph_constraint
        other = replace(
            self,
            setting=setting or self.setting,
            run=run or self.run,
            k=k or self.k,
            graph_constraint=constrained,
        )
        if other == self:
            return self
        if self.rescored and (other.setting, other.run) == (self.setting, self.run):
            return other  # the function is not run again
        return other.run.evaluate(other.setting, split=self.split, k=other.k, graph_constraint=constrained)

    @property
    @remembered
    def provenance(self) -> Provenance:
        known, trial, notes = self.run.provenance(self.split), self.trial, []
        unanswered = (np.diff(trial.scenes.pairs.offsets) > 0) & (np.diff(trial.scores.pairs.offsets) == 0)
        by_overlap = trial.protocol.match in ("boxes", "masks")
        if absent := int((trial.hit_weights.support == 0).sum()):
            where = "in the images that count" if trial.skipped.any() else "here"
            notes.append(
                f"{absent} of {len(trial.hit_weights.support)} predicates have no true triplet {where} and count 0 "
                "in mR; present-mR leaves them out."
            )
        return replace(
            known,
            adjustments=self.adjustments,
            images_unanswered=int(unanswered.sum()) - known.images_left_out,
            images_skipped=int(trial.skipped.sum()),
            objects_found=trial.objects_found if known.mode == "sgdet" and by_overlap else None,
            notes=(*known.notes, *notes),
        )

    def predictions(self) -> Predictions:
        """What is scored, as it is exported: with the scores that `fitted` is yet to adjust."""
        run, scenes = self.run, self.scenes
        known = replace(run.provenance(self.split), protocol=BENCHMARK)
        predictions = Predictions.of(
            self.trial.scores,
            scenes,
            known,
            left_out=run.images[self.split].left_out,
            label_record=None if run.step else run.label_record,
            sizes=scenes.sizes,
        )
        adjusted = fitting_for(run, self.setting, self.split).record(self.setting, with_images=True)
        return predictions.adjusted_by(adjusted).noting(
            f"Exported from {run.label} on {remarks.scored_on(known)}."
        )

    def result(self, intervals: bool = False) -> Result:
        """Every metric at 20, 50, 100 and k."""
        run, trial, fitted, ks, provenance = self.run, self.trial, self.fitted, self.ks, self.provenance
        is_whole = not provenance.cut_to
        sides = (True, False) if is_whole and trial.protocol.pair_limit else (True,)
        outcomes = {side: self.but(graph_constraint=side).outcome for side in sides}
        hit_weights, predicates = outcomes[True].hit_weights, run.vocabulary.predicates
        result = Result(
            provenance,
            recall_metrics(outcomes, ks, run.counts, self.zero_shot)
            | self.own_metrics
            | (accuracy(trial, fitted, ks) if is_whole else {})
            # Merging masks moves up triplets that a cut list has lost.
            | (
                fair_metrics(trial, fitted, outcomes[True], ks)
                if is_whole or trial.protocol.match != "masks"
                else {}
            )
            | precision_metrics(trial, outcomes, ks)
            | (whole_list_metrics(trial, fitted, sides) if is_whole and not run.has_probabilities else {}),
            {str(k): dict(zip(predicates, outcomes[True].per_predicate(k).tolist())) for k in ks},
            dict(zip(predicates, hit_weights.support.tolist())),
            {},
        )
        names = [metric_name(name, k, side) for side in sides for k in ks for name in ("R", "mR", "F")]
        names += [name for name in result.headline().metrics if not name.endswith("@AVG")]
        draws = {name: resamples_of(self, name) for name in dict.fromkeys(names) if intervals}
        return replace(
            result, intervals={name: middle(each) for name, each in draws.items() if each is not None}
        )

    def __repr__(self) -> str:
        values = ", ".join(f"{self.metric_name(name)} {value:.1f}" for name, value in self.headline.items())
        brief = remarks.briefly(self.provenance)
        return f"<{self.label} on {remarks.scored_on(self.provenance)}: {values}{brief and f' ({brief})'}>"


def labels_apart(first: Evaluation, second: Evaluation) -> list[str]:
    """Their labels, each with what holds for it alone."""
    own = [[remark.brief for remark in remarks.remarks(each.provenance)] for each in (first, second)]
    return [
        ", ".join([each.label, *(brief for brief in ours if brief and brief not in theirs)])
        for each, ours, theirs in zip((first, second), own, own[::-1])
    ]
