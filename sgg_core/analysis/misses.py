"""Why each true triplet was missed, and what mending each kind of miss would gain."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sgg_core.analysis.confusion import answer_kinds
from sgg_core.evaluation.ranking_loops import NEVER
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support.memo import remembered

MISSES = (
    "object not found",
    "object mislabelled",
    "pair ranked below k",
    "another true predicate of the pair",
    "wrong predicate: head",
    "wrong predicate: similar tail",
    "wrong predicate: dissimilar tail",
    "unknown predicate",  # only a list has those
)
HIT = -1


@remembered
def miss_kinds(evaluation: Evaluation) -> np.ndarray:
    """(true triplets,): the first of MISSES that holds, or HIT."""
    trial, top, true = evaluation.trial, evaluation.said, evaluation.scenes.predicates
    found, labelled = trial.ends_found
    unmatched = np.diff(trial.matches.offsets) == 0  # its objects are there, but the model dropped the pair
    # Without the graph constraint nearly every triplet has some rank, so the top predicate tells the cause.
    uncut = trial.under(replace(trial.protocol, image_limit=None, score_floor=0))
    ranked = (
        evaluation.but(graph_constraint=True).outcome if uncut is trial else uncut.outcome(evaluation.fitted)
    ).ranks < NEVER
    causes = [
        (evaluation.hits, HIT),
        (~found, 0),
        (~labelled, 1),
        (~ranked & (top < 0) & says_unknown(evaluation), 7),
        (ranked | unmatched | (top < 0), 2),
        (top == true, 1),  # its own pair is right but mislabelled, and a twin box predicts something else
        (trial.is_true_of_pair(top), 3),
    ]
    wrong = 3 + answer_kinds(evaluation.run)[true, top]
    return np.select([holds for holds, _ in causes], [kind for _, kind in causes], wrong)


def says_unknown(evaluation: Evaluation) -> np.ndarray:
    """(true triplets,) bool: its own pair has a predicate that the dataset lacks."""
    says, trial = np.zeros(len(evaluation.hits), bool), evaluation.trial
    if unknown := trial.scores.unknown:
        triplets, pairs = trial.own_pairs
        says[triplets] = unknown.scores[pairs] > 0
    return says


def miss_prices(evaluation: Evaluation, predicate: int | None = None) -> pd.DataFrame:
    """The points of R and mR gained if all misses of one kind became hits, and no other hit were lost.

    With `predicate`, a label, only its misses count.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> baseline = run.evaluate()
    >>> round(miss_prices(baseline)["R"].sum() + baseline.headline["R"])
    100
    """
    kinds, hit_weights = miss_kinds(evaluation), evaluation.outcome.hit_weights
    if predicate is not None:
        kinds = np.where(hit_weights.predicates == predicate, kinds, HIT)
    worth = {"triplets": None, "R": hit_weights.recall_worth, "mR": hit_weights.mean_recall_worth}
    sums = {name: np.bincount(kinds - HIT, values, len(MISSES) + 1)[1:] for name, values in worth.items()}
    return pd.DataFrame(sums, index=MISSES)[: -1 if evaluation.run.has_probabilities else None]
