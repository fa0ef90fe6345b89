"""Every metric of a trial under one adjustment, by the names that papers use."""

from collections.abc import Sequence

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.evaluation.groups import group_recalls
from sgg_core.evaluation.recall import HitRanks
from sgg_core.evaluation.trial import Trial

KS = (20, 50, 100)


def recall_metrics(
    outcomes: dict[bool, HitRanks], ks: Sequence[int], counts: np.ndarray | None, zero_shot: np.ndarray | None
) -> dict[str, float]:
    """`recalls` at each k, by their full names. An outcome's key is its graph constraint."""
    metrics: dict[str, float] = {}
    for graph_constraint, outcome in outcomes.items():
        metrics |= _named({k: recalls(outcome, k, counts, zero_shot) for k in ks}, graph_constraint)
    return metrics


def accuracy(trial: Trial, fitted: Fitted | None, ks: Sequence[int]) -> dict[str, float]:
    """A@k, which SGDet does not have."""
    if trial.scores.mode == "sgdet":
        return {}
    annotated = trial.annotated.outcome(fitted)
    return _named({k: {"A": 100 * float(annotated.hits(k).mean())} for k in ks})


def metric_name(name: str, k: int | str, graph_constraint: bool = True) -> str:
    return f"{'' if graph_constraint else 'ng-'}{name}@{k}"


def _named(by_k: dict[int, dict[str, float]], graph_constraint: bool = True) -> dict[str, float]:
    """Figures by their full names, with each one's mean over 20, 50 and 100 as its AVG."""
    columns = {str(k): values for k, values in by_k.items()}
    if set(KS) <= by_k.keys():
        columns["AVG"] = {name: sum(by_k[k][name] for k in KS) / len(KS) for name in by_k[KS[0]]}
    return {
        metric_name(name, k, graph_constraint): value
        for k, row in columns.items()
        for name, value in row.items()
    }


def recalls(
    outcome: HitRanks, k: int, counts: np.ndarray | None, zero_shot: np.ndarray | None
) -> dict[str, float]:
    """`counts` (in training) gives the groups; `zero_shot` (a mask over the true triplets) gives zR."""
    values, per_predicate = outcome.headline(k), outcome.per_predicate(k)
    values["MR"] = (values["R"] + values["mR"]) / 2
    if not (present := outcome.tally.support > 0).all():
        values["present-mR"] = float(per_predicate[present].mean())
    if zero_shot is not None and zero_shot.any():
        values["zR"] = outcome.recall_among(zero_shot, k)
    if counts is not None:
        values |= {f"{group}-mR": value for group, value in group_recalls(per_predicate, counts).items()}
    return values
