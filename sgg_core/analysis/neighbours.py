"""Populations as tables, and whether they hold the mistakes that they are meant to."""

import numpy as np
import pandas as pd

from sgg_core.analysis.confusion import mistake_matrix, normalised
from sgg_core.debias.populations import Populations
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.support.memo import remembered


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


@remembered
def population_layout(populations: Populations, alpha: int) -> np.ndarray:
    """(K, 2): positions that keep each predicate near its population, and clear of the others."""
    import networkx as nx
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    graph = nx.from_numpy_array(populations.members(alpha), create_using=nx.DiGraph)
    wanted = np.array(list(nx.spring_layout(graph.to_undirected(), seed=0).values()))
    wanted = wanted.argsort(axis=0).argsort(axis=0) / max(len(wanted) - 1, 1)
    # Each node takes its own place on a staggered grid, so that no two labels overlap.
    side = int(np.ceil(np.sqrt(1.6 * len(wanted))))
    row, column = np.divmod(np.arange(side**2), side)
    places = np.stack([(column + row % 2 / 2) / (side - 0.5), (row + column % 2 / 5) / (side - 0.8)], axis=1)
    return places[linear_sum_assignment(cdist(wanted, places, "sqeuclidean"))[1]]
