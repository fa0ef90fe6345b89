"""Tables with a row for each predicate, and one predicate under each method."""

from typing import Any

import numpy as np
import pandas as pd

from sgg_core.evaluation.groups import GROUPS, commonest_first, group_of_predicates
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.tuning import applicable


def counted_frame(names: tuple[str, ...], counts: np.ndarray, **columns: Any) -> pd.DataFrame:
    """One row a predicate, commonest first, indexed by its label. `counts` give its group."""
    known = {"predicate": np.array(names, object), "group": np.take(GROUPS, group_of_predicates(counts))}
    order = commonest_first(counts)
    columns = known | {"count": counts} | columns
    return pd.DataFrame({name: np.asarray(values)[order] for name, values in columns.items()}, index=order)


def ranked_frame(names: tuple[str, ...], counts: np.ndarray) -> pd.DataFrame:
    """The names that have a count, commonest first, indexed by their label."""
    order = commonest_first(counts)[: np.count_nonzero(counts)]
    return pd.DataFrame({"name": np.array(names, object)[order], "count": counts[order]}, index=order)


def predicate_frame(evaluation: Evaluation, **columns: Any) -> pd.DataFrame:
    """With each predicate's support: the scored images that hold it."""
    run, support = evaluation.run, evaluation.trial.tally.support
    return counted_frame(run.vocabulary.predicates, run.counts, images=support, **columns)


def recall_by_method(evaluation: Evaluation, predicate: int) -> pd.DataFrame:
    settings = applicable(evaluation)
    recalls = [evaluation.but(setting).per_predicate[predicate] for setting in settings]
    return pd.DataFrame({"recall": recalls}, index=[setting.title for setting in settings])
