"""Tables of predicates, objects and triplets, commonest first, and how unevenly they are spread."""

from typing import Any

import numpy as np
import pandas as pd

from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.groups import GROUPS, TSCM_HEAD, commonest_first, group_of_predicates
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support.memo import remembered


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
    run, support = evaluation.run, evaluation.trial.hit_weights.support
    return counted_frame(run.vocabulary.predicates, run.counts, images=support, **columns)


def predicate_counts(scenes: Scenes) -> pd.DataFrame:
    counts = scenes.predicate_counts
    return counted_frame(scenes.vocabulary.predicates, counts, share=100 * counts / counts.sum())


def object_counts(scenes: Scenes) -> pd.DataFrame:
    return ranked_frame(scenes.vocabulary.objects, np.bincount(scenes.objects.labels))


def triplet_counts(scenes: Scenes, most: int | None = None) -> pd.DataFrame:
    codes, counts = _kinds(scenes)
    return named_triplets(scenes, codes[:most]).assign(count=counts[:most])


def named_triplets(scenes: Scenes, codes: np.ndarray) -> pd.DataFrame:
    """The subject, predicate and object of each triplet code, by name."""
    subjects, predicates, objects = scenes.vocabulary.triplet_classes(codes)
    classes, names = (
        np.array(scenes.vocabulary.objects, object),
        np.array(scenes.vocabulary.predicates, object),
    )
    return pd.DataFrame(
        {"subject": classes[subjects], "predicate": names[predicates], "object": classes[objects]}
    )


def partners(scenes: Scenes, predicate: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A predicate's subjects and its objects, commonest first."""
    subjects, objects = scenes.objects.labels[scenes.pairs.ends[scenes.predicates == predicate]].T
    names = scenes.vocabulary.objects
    return ranked_frame(names, np.bincount(subjects)), ranked_frame(names, np.bincount(objects))


def triplets_by_class(scenes: Scenes) -> np.ndarray:
    """(classes,): the triplets that have the class at either end."""
    subjects, objects = scenes.objects.labels[scenes.pairs.ends].T
    return np.bincount(
        np.r_[subjects, objects[objects != subjects]], minlength=len(scenes.vocabulary.objects)
    )


def concentration(scenes: Scenes) -> dict[str, float]:
    """Percentages: of triplets held by the five commonest predicates, the head and the tail; of kinds seen once."""
    counts, (_, kinds) = scenes.predicate_counts, _kinds(scenes)
    by_group = 100 * np.bincount(group_of_predicates(counts), counts, 3) / counts.sum()
    top = 100 * counts[commonest_first(counts)[:TSCM_HEAD]].sum() / counts.sum()
    return {"top five": top, "head": by_group[0], "tail": by_group[2], "seen once": 100 * (kinds == 1).mean()}


@remembered
def _kinds(scenes: Scenes) -> tuple[np.ndarray, np.ndarray]:
    codes, counts = np.unique(scenes.triplet_codes, return_counts=True)
    order = commonest_first(counts)
    return codes[order], counts[order]
