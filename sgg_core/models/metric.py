"""Recall as a torchmetrics metric, for the validation step of any training loop."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from sgg_core.data.objects import Objects
from sgg_core.data.protocol import Protocol
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODES, Mode
from sgg_core.errors import InputError
from sgg_core.evaluation.average_precision import Judged, average_precisions, judged
from sgg_core.evaluation.groups import own_groups
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.metrics import KS, recall_metrics, variants_of
from sgg_core.evaluation.overlaps import overlaps
from sgg_core.evaluation.recall import Group, HitRanks, HitWeights
from sgg_core.formats.predictions.alignment import in_mode
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.models.tensors import as_scenes, as_scores
from sgg_core.support import ragged

_ONE = 2**36  # sums are whole numbers of this part: exact in any order, and on devices without float64
_ENOUGH_TO_JUDGE = 2_000  # matched triplets, whose labels show the numbering. More would only cost time


class SceneGraphRecall(Metric):
    """R, mR and F at each k, with and without the graph constraint, in percent and as `evaluate` gives them.

    `predicates` is K, without the background, and `ks` are the values of k. The `training` scenes add zero-shot
    recall and the head, middle and tail. A stated `mode` is checked. `protocol` is a name or a `Protocol`, and
    adds that project's own metrics; its groups need `training`, for the names. Other `options` are torchmetrics'.

    `update` takes one prediction and one target for each image, as dicts of tensors or arrays on any device. A
    prediction is what `scores_from_arrays` takes. A target has `boxes` (n, 4), `labels` (n,) and `triplets`
    (t, 3): the subject's position, the object's position and the predicate, all from 0. Both may have `masks`
    (n, height, width), which are then matched by default, and make `boxes` optional.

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
    # (ways to count, sets of triplets, 2, K, len(ks) + 1): for the true triplets of each predicate that are hit
    # within each k, or later: their weights in R and in mR. The sets are all, the zero-shot ones, and each group.
    shares: Tensor
    # For object classes, and then for predicates: how many predicted ones are 1 below, equal to, 1 above, or
    # further from the true one that they stand for.
    differences: Tensor
    # For average precision: each predicate's true triplets, and the kept triplets' predicate, score and verdicts.
    true_counts: Tensor
    kept: list[Tensor]

    def __init__(
        self,
        predicates: int,
        ks: Sequence[int] = KS,
        mode: Mode | None = None,
        training: Scenes | None = None,
        protocol: str | Protocol = "sgb",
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
        self.protocol, self.vocabulary = Protocol.of(protocol), training.vocabulary if training else None
        if self.protocol.aliases or (self.protocol.groups and not self.vocabulary):
            raise InputError(
                "Labels have no names, so aliases do not apply, and groups need the `training` scenes."
            )
        self.groups = own_groups(self.protocol, self.vocabulary) if self.vocabulary else {}
        if self.protocol.has_average_precision:
            self.ks = sorted({*self.ks, 50})  # score_wtd needs R@50
        self.counts = None if training is None else training.predicate_counts
        self.seen_triplets = None if training is None else np.unique(_codes(training))
        self.variants = variants_of(self.protocol)
        shape = 2 + len(self.variants), 2 + len(self.groups), 2, predicates, len(self.ks) + 1
        self.add_state("shares", torch.zeros(shape, dtype=torch.int64), "sum")
        self.add_state("true_counts", torch.zeros(predicates, dtype=torch.int64), "sum")
        if self.protocol.has_average_precision:
            self.add_state("kept", [], "cat")
        self.add_state("differences", torch.zeros(2, 4, dtype=torch.int64), "sum")
        # A MetricCollection merges metrics whose states are equal after the first batch, so the options are one.
        seen = b"" if self.seen_triplets is None else self.seen_triplets.tobytes()
        options_digest = hashlib.sha256(repr((self.ks, mode, self.protocol)).encode() + seen).digest()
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
        if self.protocol.matching(bool(scenes.objects.masks or scores.objects.masks)).match == "masks":
            self._check_masks(scenes.objects, scores.objects)
        else:
            scores = replace(scores, objects=replace(scores.objects, masks=None))
        scenes = replace(scenes, vocabulary=self.vocabulary or scenes.vocabulary)
        scores = in_mode(scores, scenes, Provenance(mode=self.mode), "The batch", ScoreCache())[0]
        trial, device = MatchedScores(scenes, scores, self.protocol), self.shares.device
        if self.differences[1].sum() < _ENOUGH_TO_JUDGE:
            self.differences += torch.from_numpy(_differences(trial)).to(device)
        outcomes = [trial.outcome(None, True), trial.outcome(None, False)]
        outcomes += [trial.under(each).outcome() for each in self.variants.values()]
        unseen = self._unseen(scenes)
        sums = np.array([self._sums(outcome, unseen) for outcome in outcomes])
        self.shares += torch.from_numpy(np.rint(sums * _ONE).astype(np.int64)).view_as(self.shares).to(device)
        if self.protocol.has_average_precision:
            self.true_counts += torch.from_numpy(trial.hit_weights.true_counts).to(device)
            self.kept.append(
                torch.from_numpy(np.column_stack(judged(trial, None)[1:]).astype(np.float32)).to(device)
            )

    def _check_masks(self, true: Objects, found: Objects) -> None:
        if self.protocol.has_average_precision or self.variants:
            raise InputError(
                f"With masks, the protocol {self.protocol.name} needs to be told what to match. Give "
                f'protocol=Protocol.of("{self.protocol.name}", match="boxes") or "masks".'
            )
        if not (true.masks and found.masks):
            raise InputError(
                "To be matched by masks, both the predictions and the targets need `masks`. To match their boxes, give "
                'protocol=Protocol.of(..., match="boxes").'
            )
        images = np.flatnonzero((np.diff(true.offsets) > 0) & (np.diff(found.offsets) > 0))
        sizes = true.masks.sizes[true.offsets[images]], found.masks.sizes[found.offsets[images]]
        if len(wrong := images[np.not_equal(*sizes).any(axis=1)]):
            raise InputError(
                f"In image {wrong[0]} of the batch, the predicted masks and the true ones differ in size."
            )

    def _sums(self, outcome: HitRanks, unseen: np.ndarray) -> list[np.ndarray]:
        whole, columns = outcome.hit_weights, len(self.ks) + 1
        weights = [whole.of_image, whole.of_predicate, whole.of_image_among(unseen), whole.of_predicate]
        for group in whole.groups:
            weights += [group.hit_weights.of_image, group.hit_weights.of_predicate]
        cells = whole.predicates * columns + np.searchsorted(self.ks, outcome.ranks, "right")
        return [np.bincount(cells, each, self.predicates * columns) for each in weights]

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
            _check_numbering(self.differences.cpu().numpy(), first_predicate_occurs=shares[0, 0, 0, 0].any())
        values = dict.fromkeys(self._recalls(np.ones_like(shares)), np.nan)
        values |= self._recalls(shares) if shares.any() else {}
        if self.protocol.has_average_precision:
            found = self._average_precisions(values["R@50"])
            values |= found if shares.any() else dict.fromkeys(found, np.nan)
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}

    def _recalls(self, shares: np.ndarray) -> dict[str, float]:
        """All the true triplets in one cell of `shares` stand as one triplet, with their weights summed."""
        predicates, within = np.indices(shares.shape[3:]).reshape(2, -1)

        def hit_weights(cells: np.ndarray) -> HitWeights:
            of_image, of_predicate = cells.reshape(2, -1)
            return HitWeights(
                0 * predicates, predicates, of_image, of_predicate, cells[1].sum(axis=1).round()
            )

        def outcome(sets: np.ndarray) -> HitRanks:
            named = zip(self.groups.items(), sets[2:])
            groups = tuple(
                Group(name, members.predicates, hit_weights(cells)) for (name, members), cells in named
            )
            return HitRanks(replace(hit_weights(sets[0]), groups=groups), np.array([0, *self.ks])[within])

        def recall_as(name: str, ways: dict[bool, np.ndarray]) -> dict[str, float]:
            found = recall_metrics(
                {side: outcome(cells) for side, cells in ways.items()}, self.ks, None, None
            )
            return {
                key.replace("R@", f"{name}@"): found[key] for key in found if key.startswith(("R@", "ng-R@"))
            }

        values = recall_metrics(
            {True: outcome(shares[0]), False: outcome(shares[1])}, self.ks, self.counts, None
        )
        if self.seen_triplets is not None and shares[0, 1, 0].any():
            values |= recall_as("zR", {True: shares[0, 1:2], False: shares[1, 1:2]})
        for name, sets in zip(self.variants, shares[2:]):
            values |= recall_as(name, {True: sets})
        return values

    def _average_precisions(self, recall_at_50: float) -> dict[str, float]:
        kept = dim_zero_cat(self.kept).cpu().numpy() if len(self.kept) else np.empty((0, 4), np.float32)
        triplets = Judged(
            np.zeros(len(kept), int), kept[:, 0].astype(int), kept[:, 1].copy(), kept[:, 2:] > 0
        )
        counts = self.true_counts.cpu().numpy()[:, None]
        with np.errstate(invalid="ignore"):
            found = average_precisions(triplets, np.ones((1, 1), np.uint8), counts, recall_at_50)
        return {name: value.item() for name, value in found.items()}

    def _unseen(self, scenes: Scenes) -> np.ndarray:
        if self.seen_triplets is None:
            return np.zeros(len(scenes.predicates), bool)
        codes = _codes(scenes)
        return self.seen_triplets.take(np.searchsorted(self.seen_triplets, codes), mode="clip") != codes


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
