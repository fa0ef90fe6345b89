"""Which evaluations may be set against each other: by bold type, by arrows, or as before and after."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgg_core.data.identity import locate
from sgg_core.data.scenes import Scenes
from sgg_core.debias.setting import UNADJUSTED
from sgg_core.errors import InputError, option
from sgg_core.evaluation.groups import GROUPS, group_of_predicates
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Run
from sgg_core.support import ragged
from sgg_core.workspace import open_files

_REASON = "Only the images shared with the other run are scored."


def why_not_comparable(first: Evaluation, second: Evaluation, metric: str = "R") -> str | None:
    """What differs between them, if this metric of theirs does not measure the same thing."""
    one, other = first.run, second.run
    both = f"{one.label} and {other.label}"
    if one.mode_name != other.mode_name:
        return f"{both} solve different tasks: {one.mode_name}, and {other.mode_name}."
    if len({replace(each.run.provenance(each.split).protocol, subset=False) for each in (first, second)}) > 1:
        return f"{both} are counted by different protocols."
    if not first.scenes.has_triplets_of(second.scenes):
        sizes = f"{len(first.scenes):,} and {len(second.scenes):,} images"
        return f"{both} are scored on different images or annotations ({sizes})."
    if "zR@" in metric and not np.array_equal(first.zero_shot, second.zero_shot):  # type: ignore[arg-type]
        return f"{both} have different training data, and so different zero-shot triplets."
    if is_of_a_group(metric) and (group_of_predicates(one.counts) != group_of_predicates(other.counts)).any():
        return f"{both} have different predicates in their head, middle and tail."
    return None


def is_of_a_group(metric: str) -> bool:
    return metric.removeprefix("ng-").partition("-mR@")[0] in GROUPS


def baseline_of(evaluation: Evaluation, wanted: Evaluation | None = None) -> Evaluation:
    """Its *before*: the wanted one, or else the same model at α 0 with no adjustment, if that is comparable."""
    if wanted and not why_not_comparable(wanted := on_images_of(wanted, evaluation), evaluation):
        return wanted.but(k=evaluation.k, graph_constraint=evaluation.graph_constraint)
    plain = evaluation.run.without_p_loss
    before = evaluation.but(UNADJUSTED, run=plain if evaluation.split in plain.splits else None)
    return evaluation.but(UNADJUSTED) if why_not_comparable(before, evaluation) else before


def before_and_after(evaluation: Evaluation, baseline: Run | None = None) -> tuple[Evaluation, Evaluation]:
    """A baseline run with no adjustment, and the evaluation, both on the images that they share."""
    if baseline is None:
        return baseline_of(evaluation), evaluation
    before, after = on_shared_images(_unadjusted(baseline, evaluation), evaluation)
    if reason := why_not_comparable(before, after):
        raise InputError(f"{reason} Choose another baseline.")
    return before, after


def comparable_baselines(evaluation: Evaluation, baselines: Sequence[Run]) -> list[Evaluation]:
    """Those that can stand in a table with it, with no adjustment. Raises `InputError` if none of them can."""
    evaluations = (on_images_of(_unadjusted(run, evaluation), evaluation) for run in baselines)
    reasons = {each: why_not_comparable(each, evaluation) for each in evaluations}
    if reasons and all(reasons.values()):
        raise InputError(
            f"{next(iter(reasons.values()))} Choose a baseline of the same task that has all of the row's images."
        )
    return [each for each, reason in reasons.items() if not reason]


def _unadjusted(run: Run, like: Evaluation) -> Evaluation:
    split = like.split if like.split in run.splits else None
    return run.evaluate(split=split, k=like.k, graph_constraint=like.graph_constraint)


def on_shared_images(first: Evaluation, second: Evaluation) -> tuple[Evaluation, Evaluation]:
    """Both evaluations again, on the images that both have, under any name, with the same true triplets.

    Raises `InputError` if there are none.

    >>> from sgg_core import open_run
    >>> first, second = (open_run("simulated:100", alpha=alpha).evaluate() for alpha in (0, 5))
    >>> [len(each.scenes) for each in on_shared_images(first, second)]
    [20, 20]
    """
    if (covering := on_images_of(first, second)).scenes.has_triplets_of(second.scenes):
        return covering, second
    if not len(shared := _shared(first, second)):
        both = f"{first.run.label} and {second.run.label}"
        if first.run.vocabulary != second.run.vocabulary:
            raise InputError(
                f"{both} list different classes, or the same in another order. Score both on one dataset "
                f"({option('data')})."
            )
        raise InputError(
            f"{both} are scored on no image with the same annotations. Choose two runs on the same dataset and split."
        )
    return _on_some(first, shared[:, 0]), _on_some(second, shared[:, 1])


def on_images_of(baseline: Evaluation, evaluation: Evaluation) -> Evaluation:
    """The baseline on just the evaluation's images, in their order, if it has them all. Otherwise as it is."""
    if baseline.scenes.has_triplets_of(evaluation.scenes):
        return baseline
    shared = _shared(baseline, evaluation)
    return _on_some(baseline, shared[:, 0]) if len(shared) == len(evaluation.scenes) else baseline


def _shared(first: Evaluation, second: Evaluation) -> np.ndarray:
    """(images, 2): their positions in each, in the second's order."""
    here, there = first.scenes, second.scenes

    def find() -> np.ndarray:
        alike = here.vocabulary.predicates == there.vocabulary.predicates
        found = enumerate(locate(there.keys, here.keys).tolist() if alike else ())
        pairs = [
            (ours, theirs)
            for theirs, ours in found
            if ours >= 0 and _triplets(here, ours) == _triplets(there, theirs)
        ]
        return np.array(pairs, np.int64).reshape(-1, 2)

    return open_files.shared("shared images", (here, there), find)


def _on_some(evaluation: Evaluation, positions: np.ndarray) -> Evaluation:
    """The same run for the same images, so that a slider or a table's next row finds what it has worked out."""
    run, split = evaluation.run, evaluation.split
    key = run, split, positions.tobytes()
    return evaluation.but(
        run=open_files.shared("compared runs", key, lambda: run.on_some(split, positions, _REASON))
    )


def _triplets(scenes: Scenes, image: int) -> bytes:
    return scenes.triplet_labels[ragged.span(scenes.pairs.offsets, image)].tobytes()
