"""What a model predicts for the annotated pairs, against what is true of them and against their populations."""

import numpy as np
import pandas as pd

from sgg_core.analysis.counts import ranked_frame
from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import PAPER_ALPHA, Populations
from sgg_core.evaluation.groups import TSCM_HEAD, commonest_first
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.support.memo import remembered

ANSWERS = ("right", "a head predicate", "a similar tail predicate", "a dissimilar tail predicate")
NORMALISATIONS = {"Share of true": 1, "Share of predicted": 0, "Counts": None}  # the axis that sums to 100


def confusion_matrix(evaluation: Evaluation) -> np.ndarray:
    """(K, K): true triplets by true predicate (row) and by their pair's best predicate (column)."""
    return _matrix(evaluation, evaluation.said >= 0)


def confusion_moves(before: Evaluation, after: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """(K, K), twice: the triplets that left each cell of the confusion matrix, and those that entered it."""
    moved = before.said != after.said
    return _matrix(before, moved & (before.said >= 0)), _matrix(after, moved & (after.said >= 0))


def _matrix(evaluation: Evaluation, counted: np.ndarray) -> np.ndarray:
    width = len(evaluation.run.counts)
    cells = (evaluation.scenes.predicates * width + evaluation.said)[counted]
    return np.bincount(cells, minlength=width**2).reshape(width, width)


def mistake_matrix(evaluation: Evaluation) -> np.ndarray:
    """The confusion matrix without the right answers."""
    matrix = confusion_matrix(evaluation)
    np.fill_diagonal(matrix, 0)
    return matrix


def normalised(matrix: np.ndarray, axis: int | None) -> np.ndarray:
    return matrix if axis is None else 100 * matrix / np.maximum(matrix.sum(axis, keepdims=True), 1)


def most_confused(before: Evaluation, after: Evaluation, most: int = 15) -> pd.DataFrame:
    """The `most` commonest mistakes of either evaluation, with the triplets that each has `before` and `after`.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> most_confused(run.evaluate(), run.evaluate("prior")).columns.tolist()
    ['true', 'predicted', 'before', 'after']
    """
    old, new = mistake_matrix(before), mistake_matrix(after)
    worst = np.maximum(old, new).ravel()
    true, top = np.divmod(commonest_first(worst)[: min(most, np.count_nonzero(worst))], len(old))
    names = np.array(after.run.vocabulary.predicates, object)
    counts = {"before": old[true, top], "after": new[true, top]}
    return pd.DataFrame({"true": names[true], "predicted": names[top]} | counts)


def mistakes_of(evaluation: Evaluation, predicate: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What a predicate is mistaken for, and what is mistaken for it."""
    matrix, names = mistake_matrix(evaluation), evaluation.run.vocabulary.predicates
    return ranked_frame(names, matrix[predicate]), ranked_frame(names, matrix[:, predicate])


@remembered
def _similar(scenes: Scenes) -> np.ndarray:
    """By the data alone, so that equal scores get equal kinds of miss however they were trained."""
    return Populations.of(scenes).members(PAPER_ALPHA)


def answer_kinds(run: Run) -> np.ndarray:
    """(K, K): the position in ANSWERS of predicting the column when the row is true (TsCM's Fig. 1c)."""
    kinds = np.where(_similar(run.reference_scenes), 2, 3)
    kinds[:, commonest_first(run.counts)[:TSCM_HEAD]] = 1
    np.fill_diagonal(kinds, 0)
    return kinds


def false_predictions(before: Evaluation, after: Evaluation) -> pd.DataFrame:
    """The percentage of annotated pairs with each kind of answer."""
    kinds = answer_kinds(after.run).ravel()

    def shares(side: Evaluation) -> np.ndarray:
        return normalised(np.bincount(kinds, confusion_matrix(side).ravel(), len(ANSWERS)), 0)

    return pd.DataFrame({"before": shares(before), "after": shares(after)}, index=ANSWERS)


def true_choice(evaluation: Evaluation) -> pd.DataFrame:
    """Before any adjustment, how often the true predicate is its pair's first choice, second, and so on."""
    trial = evaluation.run.trial(evaluation.split)
    true, width = trial.scenes.predicates[trial.own_pairs[0]], len(evaluation.run.counts)
    counts = np.bincount(true * width + trial.true_places, minlength=width**2).reshape(width, width)
    present = counts[counts.any(axis=1)]
    by_predicate = normalised(present, 1).sum(axis=0) / max(len(present), 1)
    columns = {"over triplets": normalised(counts.sum(axis=0), 0), "over predicates": by_predicate}
    return pd.DataFrame(columns, index=np.arange(1, width + 1))


def members_of(
    run: Run, evaluation: Evaluation, predicate: int, alpha: int, kind: str | None = None
) -> pd.DataFrame:
    """A predicate's population, nearest first, and each member's share of its mistakes in the evaluation."""
    populations = run.populations_of(kind or run.population_kind)
    members, distances = populations.members(alpha), populations.distances[predicate]
    chosen = np.argsort(distances, kind="stable")[: members[predicate].sum()]
    columns = {
        "member": np.array(run.vocabulary.predicates, object)[chosen],
        "distance": distances[chosen],
        "loss margin": populations.margins(alpha)[predicate, chosen],
        "% of mistakes": normalised(mistake_matrix(evaluation), 1)[predicate, chosen],
    }
    return pd.DataFrame(columns, index=chosen)


def confusion_held(run: Run, evaluation: Evaluation, alpha: int, kind: str | None = None) -> pd.DataFrame:
    """For each predicate that is ever mistaken, the percentage of its mistakes inside its population."""
    mistakes = mistake_matrix(evaluation)
    members = run.populations_of(kind or run.population_kind).members(alpha)
    held = (normalised(mistakes, 1) * members).sum(axis=1)
    chance = 100 * members.sum(axis=1) / max(len(members) - 1, 1)
    return pd.DataFrame({"held": held, "chance": chance})[mistakes.any(axis=1)]
