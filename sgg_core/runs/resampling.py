"""A metric of an evaluation, by its name, in each resample of the images."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgg_core.evaluation.average_precision import average_precisions, judged
from sgg_core.evaluation.groups import group_members
from sgg_core.evaluation.intervals import draws_of, resampled, resampled_counts, resampled_per_predicate
from sgg_core.evaluation.metrics import KS, over_whole_lists, variants_of
from sgg_core.evaluation.ranking_loops import NEVER
from sgg_core.evaluation.recall import HitRanks
from sgg_core.support.memo import remembered

if TYPE_CHECKING:
    from sgg_core.runs.evaluation import Evaluation


def resamples_of(evaluation: Evaluation, metric: str) -> np.ndarray | None:
    """Only the recalls and the average precisions have them."""
    name, _, depth = metric.removeprefix("ng-").partition("@")
    if not depth:
        return _average_precisions(evaluation).get(name)
    if depth == "AVG":
        parts = [resamples_of(evaluation, metric.replace("@AVG", f"@{each}")) for each in KS]
        return None if parts[0] is None else np.mean(np.array(parts), axis=0)
    evaluation = evaluation.but(graph_constraint=not metric.startswith("ng-"))
    trial, k = (
        (over_whole_lists(evaluation.trial), NEVER) if depth == "all" else (evaluation.trial, int(depth))
    )
    if variant := variants_of(trial.protocol).get(name):
        trial, name = trial.under(variant), "R"
    is_own = trial is evaluation.trial
    outcome = evaluation.outcome if is_own else trial.outcome(evaluation.fitted, evaluation.graph_constraint)
    for own in outcome.hit_weights.groups:
        if name in (f"{own.name}-R", f"{own.name}-mR"):
            within = HitRanks(own.hit_weights, outcome.ranks)
            if name.endswith("-R"):
                return resampled(within, k)["R"]
            return resampled_per_predicate(within, k)[own.predicates].mean(axis=0)
    groups = group_members(evaluation.run.counts)
    groups["present"] = outcome.hit_weights.support > 0
    if name.endswith("-mR") and (group := groups.get(name.removesuffix("-mR"))) is not None:
        return resampled_per_predicate(outcome, k)[group].mean(axis=0)
    found = resampled(outcome, k)
    return (found["R"] + found["mR"]) / 2 if name == "MR" else found.get(name)


@remembered
def _average_precisions(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """Interpolation makes AP too high on few images, and a resample is too high by as much again. Both are taken off.

    The unweighted means rest on the rarest predicates, for which that is not enough, so they have no interval.
    """
    trial, outcome = evaluation.trial, evaluation.but(graph_constraint=True).outcome
    if "score_wtd" not in evaluation.own_metrics:
        return {}
    kept, draws, measured = judged(trial, evaluation.fitted), draws_of(trial.scenes), evaluation.own_metrics
    found = average_precisions(
        kept, draws, resampled_counts(outcome.hit_weights), resampled(outcome, 50)["R"]
    )
    return {
        name: each - 2 * (each.mean() - measured[name])
        for name, each in found.items()
        if not name.startswith("mAP")
    }
