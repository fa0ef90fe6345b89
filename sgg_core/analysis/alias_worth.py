"""What each line of a list's aliases is worth: the points of R that are lost without it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sgg_core.catalog.imports import as_read, stored_import
from sgg_core.data.aliases import Aliases
from sgg_core.data.identity import locate
from sgg_core.data.predictions import Predictions
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.recall import HitRanks
from sgg_core.formats.names import loosely
from sgg_core.formats.predictions import alignment, box_conventions, listed_names, naming, pairing, responses
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support import ragged
from sgg_core.support.memo import remembered
from sgg_core.support.progress import track


@remembered
def alias_worth(evaluation: Evaluation) -> list[float | None]:
    """For each line, or None for one that is not in use. Only the images that have its name are scored again."""
    aliases, scenes = evaluation.run.protocol.aliases, evaluation.scenes
    assert aliases is not None
    found, known, positions = _as_written(evaluation)
    listed = found.scores.unknown
    assert listed is not None
    images_with = {
        "object": _images_by_name(
            found.vocabulary.objects, found.scores.objects.labels, found.scores.objects.offsets
        ),
        "predicate": _images_by_name(listed.names, listed.predicates, found.scores.pairs.offsets),
    }
    by_image = _by_image(evaluation.outcome, evaluation.k, len(scenes))
    totals, worth = by_image.sum(axis=0), list[float | None]()
    for number, line in enumerate(track(aliases.lines, "Weighing the aliases")):
        images = np.unique(np.concatenate([[], *images_with[line.kind][loosely(line.name)]])).astype(int)
        if not (line.use and len(images)):
            worth.append(0 if line.use else None)
            continue
        others = replace(aliases, lines=aliases.lines[:number] + aliases.lines[number + 1 :])
        outcome = _outcome(evaluation, found.take(images), known, positions[images], others)
        change = _by_image(outcome, evaluation.k, len(images)) - by_image[positions[images]]
        worth.append(_recall(*totals) - _recall(*(totals + change.sum(axis=0))))
    return worth


def _as_written(evaluation: Evaluation) -> tuple[Predictions, Vocabulary, np.ndarray]:
    """The list's scored images before their names are looked at; the known names; and the images' positions."""
    run, spec = evaluation.run, evaluation.run.spec
    assert spec is not None and spec.predictions is not None
    found = as_read(spec.predictions)
    known, truth = naming.known_names(found, run.dataset), found.scenes
    if truth is None:
        assert run.dataset is not None
        found, split, named = pairing.in_order_of_split(
            found, run.dataset, [evaluation.split], run.name, ScoreCache()
        )
        truth = split.keep(named)
    assert known is not None
    positions, stated = (
        locate(truth.keys, evaluation.scenes.keys),
        spec.stated.over(stored_import(spec.predictions).stated),
    )
    found, positions = (
        replace(found, scenes=None).take(np.flatnonzero(positions >= 0)),
        positions[positions >= 0],
    )
    found = box_conventions.as_stated(responses.judged(found, run.protocol), stated.boxes, stated.frame)
    return box_conventions.scaled(found, evaluation.scenes.sizes[positions]), known, positions


def _images_by_name(
    names: Sequence[str], labels: np.ndarray, offsets: np.ndarray
) -> dict[str, list[np.ndarray]]:
    """An object is listed under its name both with and without what may be its id."""
    order, images = np.argsort(labels), defaultdict(list)
    starts = np.searchsorted(labels[order], np.arange(1, len(names)))
    for name, owners in zip(names, np.split(ragged.owners(offsets)[order], starts)):
        for form in {loosely(name), loosely(name.rpartition(".")[0])}:
            images[form].append(owners)
    return images


def _outcome(
    evaluation: Evaluation, some: Predictions, known: Vocabulary, positions: np.ndarray, aliases: Aliases
) -> HitRanks:
    # Every name and line costs time, so only those of these images are kept.
    objects, listed, protocol = some.scores.objects, some.scores.unknown, evaluation.trial.protocol
    assert listed is not None
    (names, labels), (predicates, columns) = (
        _used(some.vocabulary.objects, objects.labels),
        _used(listed.names, listed.predicates),
    )
    listed = replace(listed, names=predicates, predicates=columns)
    some = replace(
        some,
        scores=replace(some.scores, objects=replace(objects, labels=labels), unknown=listed),
        vocabulary=Vocabulary(names, ()),
    )
    said = {loosely(form) for name in names + predicates for form in (name, name.rpartition(".")[0])}
    aliases = replace(aliases, lines=tuple(line for line in aliases.lines if loosely(line.name) in said))
    some = listed_names.named(some, known, ScoreCache(), replace(protocol, aliases=aliases))

    scenes, scores = evaluation.scenes.take(positions), replace(some.scores, mode="sgdet")
    if evaluation.run.mode != "sgdet":
        with suppress(InputError):  # without this line, its objects are no longer the true ones
            scores, _ = alignment.in_mode(
                scores, scenes, replace(some.provenance, mode="sgcls"), "", ScoreCache()
            )
    return MatchedScores(scenes, scores, protocol).outcome(None, evaluation.graph_constraint)


def _used(names: tuple[str, ...], labels: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    used, labels = np.unique(labels, return_inverse=True)
    return tuple(names[label] for label in used), labels.astype(np.int32)


def _by_image(outcome: HitRanks, k: int, images: int) -> np.ndarray:
    """(images, 2): the weight of its hits, and of all its true triplets. An image that is skipped has neither."""
    weights = outcome.hit_weights
    parts = weights.of_image * outcome.hits(k), weights.of_image
    return np.column_stack([np.bincount(weights.images, part, images) for part in parts])


def _recall(hit: float, total: float) -> float:
    return float(100 * hit / max(round(total), 1))
