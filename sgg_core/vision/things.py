"""The objects that a person would name in a photo. SGDet keeps every guess; this keeps one for each thing."""

import numpy as np

from sgg_core.vision.boxes import areas, intersections, ious
from sgg_core.vision.names import kind_of, stand_ins
from sgg_core.vision.reading import Reading

# Asked in a phrase, the detector is surer of close-ups, and misses streets and buildings. So both are asked.
PHRASE = "a photo of a {}"
MIN_BEST = 0.03  # a blank, or noise, scores less than this however it is asked
# Scores swing tenfold from photo to photo, so an object's is given as a share of the photo's best.
THRESHOLD = 0.15
MOST_THINGS = 24

KIN, SYNONYM = 0.5, 0.75  # how alike names are to the detector: man and boy; man and guy
ANY_IOU, KIN_IOU = 0.85, 0.45  # above which two boxes hold one thing: under any names, and under kin names
PART = 0.85  # of a box within one of a synonym, which makes it a piece of that thing, or the other a crowd

# The detector finds every wheel and face, and guesses wildly at rare things. People mostly name others.
KIND_WEIGHTS = {
    "person": 1,
    "animal": 0.8,
    "vehicle": 0.8,
    "place": 1,
    "furniture": 1,
    "thing": 0.65,
    "clothes": 0.6,
    "part": 0.45,
}
RARER = 0.7  # for a name that VG150 lacks


def name_weights(names: tuple[str, ...]) -> np.ndarray:
    return np.array(
        [KIND_WEIGHTS[kind_of(name)] * (1 if name in stand_ins(name) else RARER) for name in names],
        np.float32,
    )


def distinct_things(bare: Reading, phrased: Reading, threshold: float) -> tuple[np.ndarray, ...]:
    """Their patches, labels and scores, the surest first."""
    bests = [reading.scores.max() for reading in (bare, phrased)]
    both = bare.scores / bests[0] + phrased.scores / bests[1]
    labels, scores = both.argmax(axis=1), both.max(axis=1) / both.max()
    sizes = areas(bare.proposals.xyxy)
    patches = np.flatnonzero((scores >= threshold) & (sizes > 0) & (max(bests) >= MIN_BEST))
    patches = patches[np.argsort(-scores[patches], kind="stable")]

    kept = patches[:0]
    while len(patches) and len(kept) < MOST_THINGS:
        surest, patches = patches[:1], patches[1:]
        box, others = bare.proposals.xyxy[surest], bare.proposals.xyxy[patches]
        likeness = bare.queries[labels[patches]] @ bare.queries[labels[surest[0]]]
        same = ious(box, others)[0] > np.where(likeness > KIN, KIN_IOU, ANY_IOU)
        nested = intersections(box, others)[0] > PART * np.minimum(sizes[surest], sizes[patches])
        kept, patches = np.append(kept, surest), patches[~(same | nested & (likeness > SYNONYM))]
    return kept, labels[kept], scores[kept]
