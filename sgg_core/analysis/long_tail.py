"""How unevenly predicates, objects and triplets are spread over some scenes."""

import numpy as np
import pandas as pd

from sgg_core.analysis.predicates import counted_frame, ranked_frame
from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.groups import TSCM_HEAD, commonest_first, group_of_predicates
from sgg_core.support.memo import remembered


def predicate_counts(scenes: Scenes) -> pd.DataFrame:
    counts = scenes.predicate_counts
    return counted_frame(scenes.vocabulary.predicates, counts, share=100 * counts / counts.sum())


def object_counts(scenes: Scenes) -> pd.DataFrame:
    return ranked_frame(scenes.vocabulary.objects, np.bincount(scenes.objects.labels))


def triplet_counts(scenes: Scenes, most: int | None = None) -> pd.DataFrame:
    codes, counts = _kinds(scenes)
    subjects, predicates, objects = scenes.vocabulary.triplet_classes(codes[:most])
    classes = np.array(scenes.vocabulary.objects, object)
    names = np.array(scenes.vocabulary.predicates, object)
    columns = {"subject": classes[subjects], "predicate": names[predicates], "object": classes[objects]}
    return pd.DataFrame(columns | {"count": counts[:most]})


def partners(scenes: Scenes, predicate: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A predicate's subjects and its objects, commonest first."""
    subjects, objects = scenes.objects.labels[scenes.pairs.ends[scenes.predicates == predicate]].T
    names = scenes.vocabulary.objects
    return ranked_frame(names, np.bincount(subjects)), ranked_frame(names, np.bincount(objects))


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
