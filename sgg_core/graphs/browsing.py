"""Which annotated images to look at first."""

import numpy as np

from sgg_core.analysis.comparison import SOURCES, STATUSES, Comparison
from sgg_core.errors import InputError
from sgg_core.support import ragged

ROW_PAIRS = 6  # about as many as a row has room for
SUGGESTED = 3


def suggest_images(comparison: Comparison, count: int = SUGGESTED) -> list[str]:
    """The ids of the `count` images that show a comparison's change best. They are its good cases, not a sample.

    Of the images with a fixed triplet, those with a photo come first, and then those where a finer predicate
    became right. Each shows another predicate than those before it, while there is one. Next counts how many
    predicates were fixed, less the broken triplets, for its size. Raises `InputError` for a `count` below 1.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> len(suggest_images(Comparison(run.evaluate(), run.evaluate("prior")), 2))
    2
    """
    if count < 1:
        raise InputError(f"Ask for at least one image, not {count}.")
    scenes = comparison.after.scenes
    images, predicates, sizes = scenes.triplet_images, scenes.predicates, np.diff(scenes.pairs.offsets)

    def different(rows: np.ndarray) -> np.ndarray:
        """How many predicates each image has among those triplets."""
        return np.bincount(np.unique([images[rows], predicates[rows]], axis=1)[0], minlength=len(scenes))

    is_fixed, is_finer = _having(comparison, "fixed"), made_finer(comparison)
    fixed, finer = different(is_fixed), different(is_finer)
    broken = np.bincount(images, _having(comparison, "broken"), len(scenes))
    hits = np.bincount(images, comparison.after.hits, len(scenes))
    merit = (finer + fixed - broken) / sizes.clip(ROW_PAIRS)
    order, photographed = np.lexsort([-hits, -merit]), _photographed(comparison)
    before = comparison.before  # an image that its file leaves out is all "fixed", and shows nothing
    left, chosen = order[(sizes * before.run.images_of(before.split).named)[order] > 0], list[int]()
    shows = np.flatnonzero(np.where(finer[images] > 0, is_finer, is_fixed))
    while len(left) and len(chosen) < count:
        wants = [np.isin(left, images[shows]), finer[left] > 0, photographed[left], fixed[left] > 0]
        best = np.lexsort(~np.array(wants))[0]  # the last counts most
        chosen.append(left[best])
        shows = shows[~np.isin(predicates[shows], predicates[shows][images[shows] == left[best]])]
        left = np.delete(left, best)
    return scenes.image_ids[chosen].tolist()


def opening_image(comparison: Comparison, suggested: list[str]) -> str:
    """The id of one where a finer predicate became right, even without a photo, and else the first suggested."""
    scenes = comparison.after.scenes
    finer = scenes.image_ids[scenes.triplet_images[made_finer(comparison)]]
    return str([*(image for image in suggested if image in finer), *finer[:1], *suggested][0])


def made_finer(comparison: Comparison) -> np.ndarray:
    """(true triplets,) bool: fixed, and its pair said a vaguer word before."""
    return _having(comparison, "fixed") & (comparison.sources == list(SOURCES).index("vaguer"))


def browsing_order(comparison: Comparison) -> np.ndarray:
    """The scored images that have a true triplet, those with a photo first."""
    images = np.flatnonzero(np.diff(comparison.after.scenes.pairs.offsets))
    return images[np.argsort(~_photographed(comparison)[images], kind="stable")]


def next_with(comparison: Comparison, status: str, order: np.ndarray, place: int) -> tuple[int, int] | None:
    """The next place in `order`, going round, whose image has a triplet of that status, and that triplet."""
    scenes, fits = comparison.after.scenes, _having(comparison, status)
    places = np.flatnonzero(np.isin(order, scenes.triplet_images[fits]))
    if not len(places):
        return None
    found = int(places[np.searchsorted(places, place, "right") % len(places)])
    return found, int(fits[ragged.span(scenes.pairs.offsets, order[found])].argmax())


def _having(comparison: Comparison, status: str) -> np.ndarray:
    return comparison.status == STATUSES.index(status)


def _photographed(comparison: Comparison) -> np.ndarray:
    after = comparison.after
    if after.run.dataset is None:
        return np.zeros(len(after.scenes), bool)
    return after.run.dataset.has_photo(after.split, after.scenes)
