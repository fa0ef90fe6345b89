"""Every metric of a trial under one adjustment, by the names that papers use."""

from collections.abc import Sequence

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.evaluation.groups import group_recalls
from sgg_core.evaluation.recall import Outcome
from sgg_core.evaluation.trial import Trial

KS = (20, 50, 100)


def both_outcomes(trial: Trial, fitted: Fitted | None) -> dict[str, Outcome]:
    """With and without the graph constraint, by the prefix of their metrics' names."""
    return {"": trial.outcome(fitted), "ng-": trial.outcome(fitted, graph_constraint=False)}


def all_metrics(
    trial: Trial,
    fitted: Fitted | None = None,
    ks: Sequence[int] = KS,
    counts: np.ndarray | None = None,
    zero_shot: np.ndarray | None = None,
    outcomes: dict[str, Outcome] | None = None,
) -> dict[str, float]:
    """`counts` (in training) gives the groups; `zero_shot` (a mask over the true triplets) gives zR."""
    outcomes = outcomes or both_outcomes(trial, fitted)
    annotated = trial.annotated.outcome(fitted) if trial.scores.mode != "sgdet" else None
    by_k = {}
    for k in ks:
        by_k[k] = {
            prefix + name: value
            for prefix, outcome in outcomes.items()
            for name, value in recalls(outcome, k, counts, zero_shot).items()
        }
        if annotated:
            by_k[k]["A"] = 100 * float(annotated.hits(k).mean())
    metrics = {f"{name}@{k}": value for k, values in by_k.items() for name, value in values.items()}
    if set(KS) <= set(ks):
        metrics |= {f"{name}@AVG": sum(by_k[k][name] for k in KS) / len(KS) for name in by_k[KS[0]]}
    return metrics


def recalls(
    outcome: Outcome, k: int, counts: np.ndarray | None, zero_shot: np.ndarray | None
) -> dict[str, float]:
    values, per_predicate = outcome.headline(k), outcome.per_predicate(k)
    values["MR"] = (values["R"] + values["mR"]) / 2
    if not (present := outcome.tally.support > 0).all():
        values["present-mR"] = float(per_predicate[present].mean())
    if zero_shot is not None and zero_shot.any():
        values["zR"] = outcome.recall_among(zero_shot, k)
    if counts is not None:
        values |= {f"{group}-mR": value for group, value in group_recalls(per_predicate, counts).items()}
    return values
