"""Recall as a torchmetrics metric, for the validation step of any training loop."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODES, Mode
from sgg_core.errors import InputError
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.metrics import KS, recall_metrics
from sgg_core.evaluation.overlaps import overlaps
from sgg_core.evaluation.recall import HitRanks, HitWeights
from sgg_core.formats.predictions.alignment import in_mode
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.models.tensors import as_scenes, as_scores
from sgg_core.support import ragged

_ONE = 2**36  # sums are whole numbers of this part: exact in any order, and on devices without float64
_ENOUGH_TO_JUDGE = 2_000  # matched triplets, whose labels show the numbering. More would only cost time


class SceneGraphRecall(Metric):
    """R, mR and F at each k, with and without the graph constraint, in percent and as `evaluate` gives them.

    `predicates` is K, without the background, and `ks` are the values of k. The `training` scenes add zero-shot
    recall and the head, middle and tail. A stated `mode` is checked. Other `options` are those of torchmetrics.

    `update` takes one prediction and one target for each image, as dicts of tensors or arrays on any device. A
    prediction is what `scores_from_arrays` takes. A target has `boxes` (n, 4), `labels` (n,) and `triplets`
    (t, 3): the subject's position, the object's position and the predicate, all from 0.

    `update` raises `InputError` for a missing key, a wrong shape, logits, or boxes that are not corners in pixels.
    `compute` raises it where the labels of one side evidently count from 1.

    >>> objects = dict(boxes=[[0, 0, 9, 9], [5, 5, 20, 20]], labels=[3, 1])
    >>> recall = SceneGraphRecall(predicates=2)
    >>> prediction = dict(objects, pairs=[[0, 1]], scores=[[0.1, 0.3, 0.6]])
    >>> recall.update([prediction], [dict(objects, triplets=[[0, 1, 1]])])
    >>> recall.compute()["R@100"].item(), recall.compute()["mR@100"].item()
    (100.0, 50.0)
    """

    higher_is_better, is_differentiable, full_state_update = True, False, False
    # (graph constraint off and on, 3, K, len(ks) + 1): for the true triplets of each predicate that are hit
    # within each k, or later: their shares of their image, of their predicate there, and of its zero-shot ones.
    shares: Tensor
    # For object classes, and then for predicates: how many predicted ones are 1 below, equal to, 1 above, or
    # further from the true one that they stand for.
    differences: Tensor

    def __init__(
        self,
        predicates: int,
        ks: Sequence[int] = KS,
        mode: Mode | None = None,
        training: Scenes | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if predicates < 1 or min(ks, default=0) < 1 or mode not in (None, *MODES):
            raise InputError(f"predicates and each k must be 1 or more, and mode one of {', '.join(MODES)}.")
        if training is not None and len(training.vocabulary.predicates) != predicates:
            raise InputError(
                f"The training scenes have {len(training.vocabulary.predicates)} predicates, not {predicates}."
            )
        self.predicates, self.ks, self.mode = predicates, sorted(set(ks)), mode
        self.counts = None if training is None else training.predicate_counts
        self.seen_triplets = None if training is None else np.unique(_codes(training))
        self.add_state("shares", torch.zeros(2, 3, predicates, len(self.ks) + 1, dtype=torch.int64), "sum")
        self.add_state("differences", torch.zeros(2, 4, dtype=torch.int64), "sum")
        # A MetricCollection merges metrics whose states are equal after the first batch, so the options are one.
        seen = b"" if self.seen_triplets is None else self.seen_triplets.tobytes()
        options_digest = hashlib.sha256(repr((self.ks, mode)).encode() + seen).digest()
        self.add_state("options", torch.tensor(list(options_digest)), "max")
        self._is_one_batch = False

    def update(self, predictions: Sequence[Mapping[str, Any]], targets: Sequence[Mapping[str, Any]]) -> None:
        if len(predictions) != len(targets):
            raise InputError(
                f"There are {len(predictions)} predictions and {len(targets)} targets. Give one of each an image."
            )
        if not len(targets):
            return
        scenes, scores = as_scenes(targets, self.predicates), as_scores(predictions, self.predicates)
        if not len(scenes.predicates):
            return
        trial = MatchedScores(
            scenes, in_mode(scores, scenes, Provenance(mode=self.mode), "The batch", ScoreCache())[0]
        )
        if self.differences[1].sum() < _ENOUGH_TO_JUDGE:
            self.differences += torch.from_numpy(_differences(trial)).to(self.differences.device)
        weights = trial.hit_weights.of_image, trial.hit_weights.of_predicate, self._zero_shot_shares(scenes)
        sums, columns = [], len(self.ks) + 1
        for graph_constraint in (False, True):
            within = np.searchsorted(self.ks, trial.outcome(None, graph_constraint).ranks, "right")
            cells = scenes.predicates * columns + within
            sums += [np.bincount(cells, weight, self.predicates * columns) for weight in weights]
        whole = np.rint(np.reshape(sums, self.shares.shape) * _ONE).astype(np.int64)
        self.shares += torch.from_numpy(whole).to(self.shares.device)

    def forward(self, *arguments: Any, **named: Any) -> Any:
        self._is_one_batch = True  # which is too few labels to judge their numbering by
        try:
            return super().forward(*arguments, **named)
        finally:
            self._is_one_batch = False

    def compute(self) -> dict[str, Tensor]:
        """By name, such as mR@100 and ng-R@50. A value is NaN until there has been a true triplet for it."""
        shares = self.shares.cpu().numpy() / _ONE
        if not self._is_one_batch:
            _check_numbering(self.differences.cpu().numpy(), first_predicate_occurs=shares[0, 0, 0].any())
        values = self._metrics(shares, self.counts)
        if self.seen_triplets is not None:
            zero_shot = self._metrics(shares[:, [2, 1]], None)
            values |= {
                name.replace("R@", "zR@"): zero_shot[name]
                for name in values
                if name.startswith(("R@", "ng-R@"))
            }
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}

    def _metrics(self, shares: np.ndarray, counts: np.ndarray | None) -> dict[str, float]:
        """All the true triplets in one cell of `shares` stand as one triplet, with their shares summed."""
        if not shares[:, 0].any():
            return dict.fromkeys(self._metrics(np.ones_like(shares), counts), np.nan)
        predicates, within = np.indices(shares.shape[2:]).reshape(2, -1)
        support = shares[0, 1].sum(axis=1).round()
        occurs, ranks = support[predicates] > 0, np.array([0, *self.ks])[within]
        outcomes = {}
        for graph_constraint in (True, False):
            of_image, of_predicate = (row.ravel()[occurs] for row in shares[int(graph_constraint), :2])
            hit_weights = HitWeights(
                np.zeros(occurs.sum(), int), predicates[occurs], of_image, of_predicate, support
            )
            outcomes[graph_constraint] = HitRanks(hit_weights, ranks[occurs])
        return recall_metrics(outcomes, self.ks, counts, None)

    def _zero_shot_shares(self, scenes: Scenes) -> np.ndarray:
        if self.seen_triplets is None:
            return np.zeros(len(scenes.predicates))
        codes, images = _codes(scenes), scenes.triplet_images
        unseen = self.seen_triplets.take(np.searchsorted(self.seen_triplets, codes), mode="clip") != codes
        return unseen / np.maximum(np.bincount(images, unseen), 1)[images]


def _differences(trial: MatchedScores) -> np.ndarray:
    """`SceneGraphRecall.differences` of one batch."""
    scenes, scores, matches = trial.scenes, trial.scores, trial.matches
    boxes = overlaps(scenes.objects, scores.objects, any_class=True)
    boxes = boxes.keep(ragged.highest(boxes.true, scores.objects.confidence[boxes.found]))
    classes = scores.objects.labels[boxes.found] - scenes.objects.labels[boxes.true]
    predicates = scores.foreground[matches.pairs].argmax(axis=1) - scenes.predicates[matches.triplets]
    return np.array(
        [np.bincount(np.where(abs(each) > 1, 3, each + 1), minlength=4) for each in (classes, predicates)]
    )


def _check_numbering(differences: np.ndarray, first_predicate_occurs: bool) -> None:
    """Labels that count from 1 on one side would pass for a model that finds nothing."""
    (below, equal, above, _), (predicates_below, predicates_equal, _, _) = differences
    for shifted, right, total, whose in [
        (above, equal, differences[0].sum(), "The predictions' object labels"),
        (below, equal, differences[0].sum(), "The targets' object labels"),
        (
            predicates_below * (not first_predicate_occurs),
            predicates_equal,
            differences[1].sum(),
            "The targets' predicates",
        ),
    ]:
        if shifted > max(total / 2, 10 * right, 1):
            raise InputError(
                f"{whose} seem to count from 1: {shifted:,} of {total:,} are off by exactly one. Labels and predicates "
                "count from 0, with no background."
            )


def _codes(scenes: Scenes) -> np.ndarray:
    """One number for each (subject class, predicate, object class), whatever the vocabulary."""
    return scenes.triplet_labels.astype(np.int64) @ np.array([1 << 42, 1 << 21, 1])
