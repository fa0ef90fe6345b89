"""What debiasing costs: predicates that are predicted far more often than they are true."""

import numpy as np
import pandas as pd

from sgg_core.analysis.counts import predicate_frame
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support.memo import remembered


def predicate_costs(evaluation: Evaluation) -> pd.DataFrame:
    """On the evaluation's annotated pairs, each counted once: how often a predicate is true, predicted, and both.

    `precision` is in percent, and NaN for a predicate that is never predicted.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> predicate_costs(run.evaluate()).columns[-4:].tolist()
    ['true', 'predicted', 'right', 'precision']
    """
    true, predicted, right = _counts(evaluation)
    precision = 100 * right / np.where(predicted > 0, predicted, np.nan)
    return predicate_frame(evaluation, true=true, predicted=predicted, right=right, precision=precision)


@remembered  # not the table itself, which its reader may change
def _counts(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    trial, top, width = evaluation.trial, evaluation.said, len(evaluation.run.counts)
    first_of_pair, first_of_triplet = trial.first_of_pair, evaluation.scenes.first_listed
    answered = first_of_pair & (top >= 0)
    predicted = np.bincount(top[answered], minlength=width)
    right = np.bincount(top[answered & trial.is_true_of_pair(top)], minlength=width)
    true = np.bincount(evaluation.scenes.predicates[first_of_triplet & (top >= 0)], minlength=width)
    return true, predicted, right


def overall_cost(costs: pd.DataFrame) -> dict[str, float]:
    """Precision over all annotated pairs, and tail predictions per true one."""
    tail = costs[costs["group"] == "tail"]
    return {
        "precision": 100 * costs["right"].sum() / max(costs["predicted"].sum(), 1),
        "tail excess": tail["predicted"].sum() / max(tail["true"].sum(), 1),
    }


def shared_precisions(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Of the predicates that both sides predict. The others have no precision, so two means would not compare."""
    return pd.DataFrame({"before": before["precision"], "after": after["precision"]}).dropna()


@remembered
def top_k_shares(evaluation: Evaluation) -> np.ndarray:
    """(K,): each predicate's percentage of all top k triplets, on annotated pairs or not."""
    predicted = evaluation.trial.ranking(
        evaluation.fitted, evaluation.k, evaluation.graph_constraint
    ).predicates
    counts = np.bincount(predicted[predicted >= 0], minlength=len(evaluation.run.counts))
    return 100 * counts / max(len(predicted), 1)


def most_overused(costs: pd.DataFrame, most: int = 5) -> pd.Series:
    """Predictions for each true triplet, by name, for those predicted over twice as often as they are true."""
    excess = (costs["predicted"] / costs["true"].clip(1)).set_axis(costs["predicate"]).nlargest(most)
    return excess[excess > 2]
