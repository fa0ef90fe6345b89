"""The objects that a person would name in a photo. SGDet keeps every guess; this keeps one for each thing."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sgg_core.vision.boxes import areas, intersections, ious
from sgg_core.vision.checking import needs_look
from sgg_core.vision.detections import ScoredProposals
from sgg_core.vision.names import Kind, is_vg150, kind_of

# Asked in a phrase, the detector is surer of close-ups, and misses streets and buildings. So both are asked.
PHRASE = "a photo of a {}"
MIN_BEST = 0.025  # a blank, or noise, scores less than this however it is asked
# Scores swing tenfold from photo to photo, so an object's is given as a share of the photo's best.
THRESHOLD = 0.2
MOST_THINGS = 24
MOST_OF_A_KIND = {"vehicle": 5, "furniture": 5, "place": 7, "thing": 9}  # and 6 of any other
MOST_LOOKS = 14  # objects that the check must look at, which bounds a photo's time
SMALL, SMALL_PERSON = 0.005, 0.03  # a box with a smaller share of the photo than this matters less
SMALL_POWER = 0.2

KIN, SYNONYM = 0.5, 0.75  # how alike names are to the detector: man and boy; man and guy
ANY_IOU, KIN_IOU = 0.85, 0.45  # above which two boxes hold one thing: under any names, and under kin names
LIFELESS_IOU = 0.6  # likewise, where neither is a person, an animal or clothes
DISHES = ("bowl", "pan", "plate", "tray")  # which share their box with the food on them
PART = 0.85  # of a box within one of a synonym, which makes it a piece of that thing, or the other a crowd
CLOSE_UP = 2  # in a photo with no more names than this, parts are what there is to say
PART_SCORE, PART_BOOST = 0.5, 3  # so the surest is raised to this score, by at most this factor
INDOORS = 0.85  # a building that fills more of the photo than this is the room that it was taken in

# The detector finds every wheel and face, is shy of surfaces, and guesses wildly at rare things.
KIND_WEIGHTS: dict[Kind, float] = {
    "person": 1,
    "animal": 0.8,
    "vehicle": 0.8,
    "place": 1.1,
    "furniture": 1.1,
    "thing": 0.7,
    "clothes": 0.65,
    "part": 0.5,
}
SURFACE_POWER = 1.3  # their weight also lifts false surfaces, so faint ones sink again
RARER = 0.7  # for a name that VG150 lacks


def name_weights(names: Sequence[str]) -> np.ndarray:
    weights = [KIND_WEIGHTS[kind_of(name)] * (1 if is_vg150(name) else RARER) for name in names]
    return np.array(weights, np.float32)


def _scored(bare: ScoredProposals, phrased: ScoredProposals, names: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Each patch's label, its kind, and its score."""
    both = bare.scores / bare.scores.max() + phrased.scores / phrased.scores.max()
    labels = both.argmax(axis=1)
    kinds = np.array([kind_of(name) for name in names])[labels]
    sizes = areas(bare.proposals.xyxy) / np.where(kinds == "person", SMALL_PERSON, SMALL)
    scores = both.max(axis=1) * np.minimum(sizes, 1) ** SMALL_POWER
    scores /= max(scores.max(), 1e-12)
    scores[np.isin(kinds, ["place", "furniture"])] **= SURFACE_POWER
    is_part = kinds == "part"
    if len(set(labels[~is_part & (scores >= THRESHOLD)])) <= CLOSE_UP:
        scores[is_part] *= np.clip(PART_SCORE / scores.max(where=is_part, initial=1e-12), 1, PART_BOOST)
    return labels, kinds, scores


def distinct_things(
    bare: ScoredProposals, phrased: ScoredProposals, names: Sequence[str], threshold: float
) -> tuple[np.ndarray, ...]:
    """Their patches, labels and scores, the surest first."""
    labels, kinds, scores = _scored(bare, phrased, names)
    xyxy, is_blank = bare.proposals.xyxy, max(bare.scores.max(), phrased.scores.max()) < MIN_BEST
    sizes = areas(xyxy)
    lifeless = ~np.isin(kinds, ["person", "animal", "clothes"]) & ~np.isin(names, DISHES)[labels]
    is_room = np.isin(names, ["building", "house"])[labels] & (sizes > INDOORS) & (scores < 1)
    patches = np.flatnonzero((scores >= threshold) & (sizes > 0) & ~is_room & ~is_blank)
    patches = patches[np.argsort(-scores[patches], kind="stable")]

    kept, counts, looks = list[int](), Counter[str](), 0
    while len(patches) and len(kept) < MOST_THINGS:
        surest, patches = patches[0], patches[1:]
        box, others = xyxy[[surest]], xyxy[patches]
        likeness = bare.queries[labels[patches]] @ bare.queries[labels[surest]]
        unlike = np.where(lifeless[surest] & lifeless[patches], LIFELESS_IOU, ANY_IOU)
        same = ious(box, others)[0] > np.where(likeness > KIN, KIN_IOU, unlike)
        nested = intersections(box, others)[0] > PART * np.minimum(sizes[surest], sizes[patches])
        patches = patches[~(same | nested & (likeness > SYNONYM))]
        kind, looked_at = kinds[surest], needs_look(names[labels[surest]], scores[surest])
        if counts[kind] < MOST_OF_A_KIND.get(kind, 6) and looks + looked_at <= MOST_LOOKS:
            kept.append(surest)
            counts[kind] += 1
            looks += looked_at
    return np.array(kept, int), labels[kept], scores[kept]
