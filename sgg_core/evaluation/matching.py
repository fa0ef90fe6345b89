"""Which candidate pairs can hit which true triplet. No predicate score is involved, so it is done once."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.protocol import Protocol
from sgg_core.errors import InputError
from sgg_core.evaluation.overlaps import BOXES, MIN_IOU, Overlaps, overlaps, pair_ious, with_merged_boxes
from sgg_core.support import ragged
from sgg_core.support.compiled import jit, kernel
from sgg_core.support.memo import remembered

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


@dataclass(frozen=True, eq=False)
class Matcher:
    """True and predicted objects and pairs. Protocols that ask for the same overlap share their matches."""

    true: Objects
    true_pairs: Pairs
    found: Objects
    candidates: Pairs

    def overlaps(self, protocol: Protocol = BOXES) -> Overlaps:
        return self._overlaps(protocol.for_matching)

    def matches(self, protocol: Protocol = BOXES) -> Matches:
        return self._matches(protocol.for_matching)

    def pair_ious(self, matches: Matches, protocol: Protocol) -> np.ndarray:
        true = with_merged_boxes(self.true) if protocol.merge_true_boxes else self.true
        return pair_ious(
            *(true.xyxy, self.true_pairs.ends[matches.triplets]),
            *(self.found.xyxy, self.candidates.ends[matches.pairs]),
            *(np.float32(protocol.edge_pixel), protocol.match == "union"),
        )

    @remembered
    def _overlaps(self, protocol: Protocol) -> Overlaps:
        return overlaps(self.true, self.found, protocol)

    @remembered
    def _matches(self, protocol: Protocol) -> Matches:
        matches = match(self.true_pairs, self.candidates, self._overlaps(protocol))
        return (
            matches.keep(self.pair_ious(matches, protocol) >= MIN_IOU)
            if protocol.match == "union"
            else matches
        )


def match(true_pairs: Pairs, candidates: Pairs, ends: Overlaps) -> Matches:
    """A candidate matches if its subject overlaps the true subject, and its object the true object."""
    objects = 1 + int(max(candidates.ends.max(initial=0), ends.found.max(initial=0)))
    offsets, pairs = _match(
        true_pairs.offsets,
        true_pairs.ends,
        candidates.offsets,
        candidates.ends,
        ends.offsets,
        ends.found,
        objects,
    )
    if offsets[-1] < 0:
        raise InputError(
            f"In image {ragged.owners(true_pairs.offsets)[offsets.argmin()] + 1:,}, so many boxes of one class "
            f"overlap that its triplets match more than {MOST_MATCHES:,} predicted pairs, which is the limit. "
            "Remove the repeated boxes."
        )
    owners = ragged.owners(offsets) * len(candidates)
    return Matches(offsets, np.sort(owners + pairs, kind="stable") - owners)


def same_ends(wanted: Pairs, offered: Pairs) -> np.ndarray:
    """For each wanted pair, the first offered one between the very same objects, or −1."""
    objects = max(wanted.ends.max(initial=0), offered.ends.max(initial=0)) + 1
    return _first_with_ends(wanted.ends, offered.ends, int(objects))


def most_confident(
    matches: Matches, pair_confidence: np.ndarray, most: int = EXAMPLES_PER_TRIPLET
) -> Matches:
    """The few matches of each true triplet that count as its examples in SGDet."""
    return matches.keep(ragged.highest(matches.triplets, pair_confidence[matches.pairs], most))


@jit()
def _chain(ends: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """Each pair's next with the same subject, or -1. Each subject's first pair is written into `heads`."""
    following = np.empty(len(ends), np.int64)
    for row in range(len(ends) - 1, -1, -1):
        following[row], heads[ends[row, 0]] = heads[ends[row, 0]], row
    return following


@kernel
def _match(
    triplet_offsets: np.ndarray,
    triplet_ends: np.ndarray,
    pair_offsets: np.ndarray,
    pair_ends: np.ndarray,
    overlap_offsets: np.ndarray,
    overlapping: np.ndarray,
    objects: int,
) -> tuple[np.ndarray, np.ndarray]:
    offsets, pairs = np.zeros(len(triplet_ends) + 1, np.int64), []
    heads, stands_for = np.full(objects, -1), np.full(objects, -1)
    for image in range(len(triplet_offsets) - 1):
        start = pair_offsets[image]
        following = _chain(pair_ends[start : pair_offsets[image + 1]], heads)
        for triplet in range(triplet_offsets[image], triplet_offsets[image + 1]):
            subject, object_ = triplet_ends[triplet, 0], triplet_ends[triplet, 1]
            for row in range(overlap_offsets[object_], overlap_offsets[object_ + 1]):
                stands_for[overlapping[row]] = object_
            for row in range(overlap_offsets[subject], overlap_offsets[subject + 1]):
                pair = heads[overlapping[row]]
                while pair >= 0:
                    if stands_for[pair_ends[start + pair, 1]] == object_:
                        pairs.append(start + pair)
                    pair = following[pair]
            offsets[triplet + 1] = len(pairs)
            if len(pairs) - offsets[triplet_offsets[image]] > MOST_MATCHES:
                offsets[triplet:] = -1
                return offsets, offsets[:0]
    return offsets, np.array(pairs, np.int64)


@kernel
def _first_with_ends(wanted: np.ndarray, offered: np.ndarray, objects: int) -> np.ndarray:
    first, rows = np.full(objects, -1), np.empty(len(wanted), np.int64)
    following = _chain(offered, first)
    for pair in range(len(wanted)):
        row = first[wanted[pair, 0]]
        while row >= 0 and offered[row, 1] != wanted[pair, 1]:
            row = following[row]
        rows[pair] = row
    return rows
