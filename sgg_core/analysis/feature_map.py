"""The relationship features ψ in two dimensions: by PCA or by UMAP."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgg_core.analysis.counts import named_triplets
from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import triplet_features
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import commonest_first
from sgg_core.support.background import in_process
from sgg_core.workspace.cache import cached

MOST_POINTS = 2000  # well under the 4,096 at which UMAP compiles a second algorithm
FEWEST_POINTS = 10


@dataclass(frozen=True, eq=False)
class Projection:
    xy: np.ndarray


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """One point for each kind of triplet: each predicate's commonest kinds."""

    kinds: pd.DataFrame  # subject, predicate and object, by name
    features: np.ndarray  # (kinds, 6): mean ψ, with its long tails drawn in and each column standardised

    def pca(self) -> np.ndarray:
        axes = np.linalg.eigh(self.features.T @ self.features)[1]
        return self.features @ axes[:, [-1, -2]]

    def umap(self) -> np.ndarray:
        """In a process of its own, as UMAP compiles for a minute and would hold up everything else."""
        if len(self.features) < FEWEST_POINTS:
            raise InputError(
                f"UMAP needs {FEWEST_POINTS} kinds of triplet, and there are {len(self.features)}."
            )
        key = "umap", self.features.tobytes()
        return cached(Projection, key, lambda _: Projection(in_process(_umap, self.features))).xy


def _umap(features: np.ndarray) -> np.ndarray:
    import numba
    from umap import UMAP

    numba.set_num_threads(1)
    return UMAP(min(15, len(features) - 1), random_state=0, compatibility_layout=True).fit_transform(features)


def feature_map(scenes: Scenes) -> FeatureMap:
    codes, kind, counts = np.unique(scenes.triplet_codes, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(kind, column) / counts for column in triplet_features(scenes).T], axis=1)
    kinds = named_triplets(scenes, codes).iloc[commonest_first(counts)]
    kinds = kinds.groupby("predicate").head(max(MOST_POINTS // len(scenes.vocabulary.predicates), 1))
    features = np.arcsinh(means[kinds.index])
    features = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-9)
    return FeatureMap(kinds.reset_index(drop=True), features.astype(np.float32))
