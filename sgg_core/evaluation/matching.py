"""Which candidate pairs can hit which true triplet. No predicate score is involved, so it is done once."""

from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.errors import InputError
from sgg_core.support import ragged
from sgg_core.support.compiled import jit, kernel

MIN_IOU = 0.5
SAME_BOX = 1.001  # pixels: given boxes have been resized and back, or clipped to the last pixel
MOST_MATCHES = 20_000_000  # in one image
EXAMPLES_PER_TRIPLET = 4  # in SGDet, where many detected pairs may stand for one true triplet


@dataclass(frozen=True, eq=False)
class Matches:
    offsets: np.ndarray  # (true triplets + 1,)
    pairs: np.ndarray  # rows of the candidate pairs, in stored order within a triplet

    @property
    def triplets(self) -> np.ndarray:
        """The true triplet of each match."""
        return ragged.owners(self.offsets)

    def keep(self, chosen: np.ndarray) -> "Matches":
        return Matches(ragged.offsets_of(chosen)[self.offsets], self.pairs[chosen])


def match(true: Objects, true_pairs: Pairs, found: Objects, candidates: Pairs) -> Matches:
    """A candidate matches if both its ends have the true class and an IoU of 0.5 or more."""
    offsets, pairs = _match(
        *(true.offsets, true.xyxy, true.labels, true_pairs.offsets, true_pairs.ends),
        *(found.offsets, found.xyxy, found.labels, candidates.offsets, candidates.ends),
    )
    if offsets[-1] < 0:
        raise InputError(
            f"In image {ragged.owners(true_pairs.offsets)[offsets.argmin()] + 1:,}, so many boxes of one class "
            f"overlap that its triplets match more than {MOST_MATCHES:,} predicted pairs, which is the limit. "
            "Remove the repeated boxes."
        )
    owners = ragged.owners(offsets) * len(candidates)
    return Matches(offsets, np.sort(owners + pairs, kind="stable") - owners)


def match_objects(true: Objects, found: Objects, any_class: bool = False) -> Matches:
    """The same for single objects: the rows of the found ones that match each true one."""

    def each_with_itself(objects: Objects) -> Pairs:
        return Pairs(objects.offsets, np.arange(len(objects), dtype=np.int32).repeat(2).reshape(-1, 2))

    if any_class:
        true, found = (replace(objects, labels=np.zeros_like(objects.labels)) for objects in (true, found))
    return match(true, each_with_itself(true), found, each_with_itself(found))


def found(true: Objects, predicted: Objects, any_class: bool = False) -> np.ndarray:
    """(true objects,) bool: some predicted object matches it."""
    return np.diff(match_objects(true, predicted, any_class).offsets) > 0


def mostly_same_boxes(true: Objects, predicted: Objects) -> bool:
    """Whether most boxes of either side are the other's to a pixel, as no detector's are."""
    matches = match_objects(true, predicted, any_class=True)
    rows, others = matches.triplets, matches.pairs
    same = (np.abs(true.xyxy[rows] - predicted.xyxy[others]) <= SAME_BOX).all(axis=1)
    answered = np.diff(true.offsets)[np.diff(predicted.offsets) > 0].sum()
    return bool(
        2 * len(np.unique(rows[same])) > answered or 2 * len(np.unique(others[same])) > len(predicted)
    )


def same_ends(wanted: Pairs, offered: Pairs) -> np.ndarray:
    """For each wanted pair, the first offered one between the very same objects, or −1."""
    objects = max(wanted.ends.max(initial=0), offered.ends.max(initial=0)) + 1
    return _first_with_ends(wanted.ends, offered.ends, int(objects))


def most_confident(
    matches: Matches, pair_confidence: np.ndarray, most: int = EXAMPLES_PER_TRIPLET
) -> Matches:
    """The few matches of each true triplet that count as its examples in SGDet."""
    triplets = matches.triplets
    order = np.lexsort((-pair_confidence[matches.pairs], triplets))
    chosen = np.empty(len(order), bool)
    chosen[order] = np.arange(len(order)) - matches.offsets[triplets] < most
    return matches.keep(chosen)


@jit(inline="always")
def _overlaps(a: np.ndarray, b: np.ndarray) -> bool:
    one, zero = np.float32(1), np.float32(0)  # the benchmark counts both edge pixels, in single precision
    width = max(min(a[2], b[2]) - max(a[0], b[0]) + one, zero)
    height = max(min(a[3], b[3]) - max(a[1], b[1]) + one, zero)
    areas = (a[2] - a[0] + one) * (a[3] - a[1] + one) + (b[2] - b[0] + one) * (b[3] - b[1] + one)
    return width * height / (areas - width * height) >= MIN_IOU


@jit()
def _chains(subjects: np.ndarray, objects: int) -> tuple[np.ndarray, np.ndarray]:
    """Each object's first pair as a subject, and each pair's next with the same subject; or -1."""
    heads, following = np.full(objects, -1, np.int64), np.empty(len(subjects), np.int64)
    for row in range(len(subjects) - 1, -1, -1):
        following[row], heads[subjects[row]] = heads[subjects[row]], row
    return heads, following


@kernel
def _match(
    true_offsets: np.ndarray,
    true_xyxy: np.ndarray,
    true_labels: np.ndarray,
    triplet_offsets: np.ndarray,
    triplet_ends: np.ndarray,
    found_offsets: np.ndarray,
    found_xyxy: np.ndarray,
    found_labels: np.ndarray,
    pair_offsets: np.ndarray,
    pair_ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    offsets, pairs = np.zeros(len(triplet_ends) + 1, np.int64), []
    for image in range(len(true_offsets) - 1):
        first_true, first_found = true_offsets[image], found_offsets[image]
        same = np.empty(
            (true_offsets[image + 1] - first_true, found_offsets[image + 1] - first_found), np.bool_
        )
        for i in range(same.shape[0]):
            for j in range(same.shape[1]):
                true, found = first_true + i, first_found + j
                same[i, j] = true_labels[true] == found_labels[found] and _overlaps(
                    true_xyxy[true], found_xyxy[found]
                )
        start, stop = pair_offsets[image], pair_offsets[image + 1]
        heads, following = _chains(pair_ends[start:stop, 0] - first_found, same.shape[1])
        for triplet in range(triplet_offsets[image], triplet_offsets[image + 1]):
            subjects, objects = triplet_ends[triplet, 0] - first_true, triplet_ends[triplet, 1] - first_true
            for subject in range(same.shape[1]):
                pair = heads[subject] if same[subjects, subject] else -1
                while pair >= 0:
                    if same[objects, pair_ends[start + pair, 1] - first_found]:
                        pairs.append(start + pair)
                    pair = following[pair]
            offsets[triplet + 1] = len(pairs)
            if len(pairs) - offsets[triplet_offsets[image]] > MOST_MATCHES:
                offsets[triplet:] = -1
                return offsets, offsets[:0]
    return offsets, np.array(pairs, np.int64)


@kernel
def _first_with_ends(wanted: np.ndarray, offered: np.ndarray, objects: int) -> np.ndarray:
    first, following = _chains(offered[:, 0].copy(), objects)
    rows = np.empty(len(wanted), np.int64)
    for pair in range(len(wanted)):
        row = first[wanted[pair, 0]]
        while row >= 0 and offered[row, 1] != wanted[pair, 1]:
            row = following[row]
        rows[pair] = row
    return rows
