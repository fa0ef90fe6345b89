"""Every metric of a trial under one adjustment, by the names that papers use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.protocol import PROTOCOLS, Protocol
from sgg_core.evaluation.groups import group_members
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.ranking_loops import NEVER
from sgg_core.evaluation.recall import HitRanks, harmonic_mean

KS = (20, 50, 100)
WITHOUT_K = ("wmAP_rel", "wmAP_phr", "score_wtd", "mAP_rel", "mAP_phr", "failure-rate", "mAP")


def recall_metrics(
    outcomes: dict[bool, HitRanks], ks: Sequence[int], counts: np.ndarray | None, zero_shot: np.ndarray | None
) -> dict[str, float]:
    """`recalls` at each k, by their full names. An outcome's key is its graph constraint."""
    metrics: dict[str, float] = {}
    for graph_constraint, outcome in outcomes.items():
        metrics |= _named({k: recalls(outcome, k, counts, zero_shot) for k in ks}, graph_constraint)
    return metrics


def accuracy(trial: MatchedScores, fitted: Fitted | None, ks: Sequence[int]) -> dict[str, float]:
    """A@k, which SGDet does not have."""
    if trial.scores.mode == "sgdet":
        return {}
    annotated, counted = trial.annotated.outcome(fitted), trial.hit_weights.counted
    return _named({k: {"A": 100 * float(annotated.hits(k)[counted].mean())} for k in ks})


def precision_metrics(
    trial: MatchedScores, outcomes: dict[bool, HitRanks], ks: Sequence[int]
) -> dict[str, float]:
    """P and F1 at each k."""
    metrics: dict[str, float] = {}
    for graph_constraint, outcome in outcomes.items():
        predictions = trial.predictions_by_image(graph_constraint)
        metrics |= _named({k: _precision(outcome, k, predictions) for k in ks}, graph_constraint)
    return metrics


def whole_list_metrics(
    trial: MatchedScores, fitted: Fitted | None, sides: Iterable[bool]
) -> dict[str, float]:
    """Over all of a list's triplets, as '@all', with the graph constraint or without."""
    trial = over_whole_lists(trial)
    metrics: dict[str, float] = {}
    for graph_constraint in sides:
        outcome, predictions = (
            trial.outcome(fitted, graph_constraint),
            trial.predictions_by_image(graph_constraint),
        )
        values = outcome.headline(NEVER) | _present(outcome, NEVER) | _precision(outcome, NEVER, predictions)
        metrics |= _named({"all": values}, graph_constraint)
    return metrics | variant_recalls(trial, fitted, ["all"])


def over_whole_lists(trial: MatchedScores) -> MatchedScores:
    return trial.under(replace(trial.protocol, **PROTOCOLS[trial.protocol.name].at_all))


def variants_of(protocol: Protocol) -> dict[str, Protocol]:
    """For the further recalls of a named protocol, but not those whose rule the user has set."""
    return {
        f"{prefix}-R": replace(protocol, **changes)
        for prefix, changes in PROTOCOLS[protocol.name].variants.items()
        if protocol.match != "masks" and not changes.keys() & protocol.changes
    }


def variant_recalls(trial: MatchedScores, fitted: Fitted | None, ks: Sequence[int | str]) -> dict[str, float]:
    outcomes = {name: trial.under(each).outcome(fitted) for name, each in variants_of(trial.protocol).items()}
    depths = {k: k if isinstance(k, int) else NEVER for k in ks}
    return _named({k: {name: each.headline(depths[k])["R"] for name, each in outcomes.items()} for k in ks})


def _precision(outcome: HitRanks, k: int, predictions: np.ndarray) -> dict[str, float]:
    precision = outcome.precision(k, predictions)
    return {"P": precision, "F1": float(harmonic_mean(precision, outcome.headline(k)["R"]))}


def fair_metrics(
    trial: MatchedScores, fitted: Fitted | None, outcome: HitRanks, ks: Sequence[int]
) -> dict[str, float]:
    """R, mR and F where a true pair gets one prediction. With boxes, only if that changes any hit."""
    by_masks = trial.protocol.match == "masks"
    if not by_masks and (trial.protocol.match, trial.protocol.pair_limit) != ("boxes", 1):
        return {}
    fair = trial.fair_outcome(fitted)
    if not by_masks and all(np.array_equal(fair.hits(k), outcome.hits(k)) for k in ks):
        return {}
    return _named({k: {f"fair-{name}": value for name, value in fair.headline(k).items()} for k in ks})


def metric_name(name: str, k: int | str, graph_constraint: bool = True) -> str:
    return f"{'' if graph_constraint else 'ng-'}{name}@{k}"


def _named(by_k: dict[int | str, dict[str, float]], graph_constraint: bool = True) -> dict[str, float]:
    """Metrics by their full names, with each one's mean over 20, 50 and 100 as its AVG."""
    if set(KS) <= by_k.keys():
        by_k = by_k | {"AVG": {name: sum(by_k[k][name] for k in KS) / len(KS) for name in by_k[KS[0]]}}
    return {
        metric_name(name, k, graph_constraint): value
        for k, row in by_k.items()
        for name, value in row.items()
    }


def recalls(
    outcome: HitRanks, k: int, counts: np.ndarray | None, zero_shot: np.ndarray | None
) -> dict[str, float]:
    """`counts` (in training) gives the groups; `zero_shot` (a mask over the true triplets) gives zR."""
    values, per_predicate = outcome.headline(k), outcome.per_predicate(k)
    values["MR"] = (values["R"] + values["mR"]) / 2
    values |= _present(outcome, k)
    if zero_shot is not None and (zero_shot & outcome.hit_weights.counted).any():
        values["zR"] = outcome.recall_among(zero_shot, k)
    for name, predicates in ({} if counts is None else group_members(counts)).items():
        values[f"{name}-mR"] = float(per_predicate[predicates].mean())
    hits = outcome.hits(k)
    for group in outcome.hit_weights.groups:
        if group.hit_weights.total:
            values[f"{group.name}-R"] = group.hit_weights.headline(hits)["R"]
        if len(group.predicates):
            values[f"{group.name}-mR"] = float(group.hit_weights.per_predicate(hits)[group.predicates].mean())
    return values


def _present(outcome: HitRanks, k: int) -> dict[str, float]:
    present = outcome.hit_weights.support > 0
    return {"present-mR": float(outcome.per_predicate(k)[present].mean())} if 0 < present.mean() < 1 else {}
