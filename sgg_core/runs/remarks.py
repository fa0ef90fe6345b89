"""A `Provenance` in words. Every text, table, chart and page takes its wording from here, and none reads it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgg_core.data.protocol import BENCHMARK, PROTOCOLS
from sgg_core.data.provenance import Provenance
from sgg_core.data.scores import MODE_NAMES
from sgg_core.evaluation.groups import GROUPS
from sgg_core.runs.alphas import alpha_label
from sgg_core.version import VERSION

OWN_GROUND_TRUTH = "the ground truth in the predictions file"
NOT_STANDARD = "Not known to be the standard VG150 test split and protocol, which papers report on."
_NOT_THEIR_SPLIT = "It compares with a published result only if the dataset and the split are that paper's."


class Remark(NamedTuple):
    """Something that a reader of the metrics must know, wherever they stand."""

    brief: str  # for the corner of a chart
    sentence: str


_SKIPPED = {
    "left out of mR": "mR does not count the images that are left out",
    "without triplets": "R and mR do not count the images that have no predicted triplet",
    "only objects": "R@k and mR@k do not count the images that are left out, or have objects but no known relation",
}
_MATCHES = {
    "masks": Remark("matched by masks", "Objects are matched by their masks."),
    "union": Remark(
        "matched by union boxes", "A triplet is matched by the one box around its subject and object."
    ),
    "names": Remark(
        "matched by names",
        "Triplets are matched by their names alone, wherever their objects are, and true triplets of the same names "
        "count once. That is much easier than matching boxes.",
    ),
}


def remarks(facts: Provenance) -> list[Remark]:
    """All that differs from the usual way to score a model, the weightiest first."""
    return [*_on_images(facts), *_on_the_task(facts), *_on_reading(facts), *_on_counting(facts)]


def _on_images(facts: Provenance) -> Iterator[Remark]:
    images, total = facts.images, facts.images_in_split
    if left_out := facts.images_left_out:
        part = f"{left_out:,} of {images:,} images"
        if facts.protocol.skipped:
            yield Remark(f"{part} left out", f"The predictions leave out {part}.")
        else:
            yield Remark(f"{part} left out, as 0", f"The predictions leave out {part}, which score 0.")
    if total and images < total:
        part = f"{images:,} of {total:,} images"
        yield Remark(part, f"Only {part} of the {facts.split} split are scored.")
    if facts.own_ground_truth:
        verdict = "differs from the dataset's" if total else "is not known to be a whole split"
        yield Remark(
            f"own ground truth, {counted(images, 'image')}",
            f"The ground truth is the prediction file's own, of {counted(images, 'image')}, and {verdict}.",
        )
    if facts.simulated:
        yield Remark("simulated data", "Simulated scenes: these are not measurements on real data.")
    if facts.split in ("val", "train"):
        yield Remark(f"{facts.split} split", "")  # every text names the split
    if seen := facts.images_in_training:
        yield Remark(
            f"{counted(seen, 'training image')}",
            f"The training split has {seen:,} of the scored images, which are left out of its counts. If the model "
            "was trained on them, these metrics are too high.",
        )
    if blank := facts.images_unanswered:
        worth = "" if facts.images_skipped else ", and so score 0"
        yield Remark("", f"Images that have true triplets and no prediction{worth}: {blank:,}.")
    if facts.protocol.skipped and (skipped := facts.images_skipped):
        project, rule = PROTOCOLS[facts.protocol.name].project, _SKIPPED[facts.protocol.skipped]
        yield Remark(
            f"{counted(skipped, 'image')} skipped",
            f"As in {project}, {rule}. That skips {counted(skipped, 'image')} which would otherwise score 0.",
        )


def _on_the_task(facts: Provenance) -> Iterator[Remark]:
    if facts.pairs_given:
        yield Remark(
            facts.mode_name,
            "Only annotated pairs are scored, so the model did not have to find the related ones. That is much "
            "easier, and does not compare with published results.",
        )
    elif facts.boxes_given:
        yield Remark(
            facts.mode_name, "Most of the boxes are the true ones, which is much easier than detecting them."
        )
    if facts.mode and facts.looks_like:
        stated, shown = MODE_NAMES[facts.mode], MODE_NAMES[facts.looks_like]
        yield Remark(
            f"{shown} scored as {stated}",
            f"Scored as {stated}, as stated, but its objects look like {shown}.",
        )
    if facts.objects_found is not None:
        share, shapes = f"{facts.objects_found:.1f}%", "masks" if facts.protocol.match == "masks" else "boxes"
        yield Remark(
            f"{share} of objects found",
            f"The predicted {shapes} and labels find {share} of the true objects.",
        )
    if facts.has_masks and facts.protocol.match in (None, "boxes"):
        yield Remark(
            "matched by boxes",
            "Objects are matched by their boxes. PSG's published results match masks, so they are not comparable.",
        )
    if not facts.ranked:
        yield Remark("", "The list has no scores, so its order is taken as the ranking.")
    if facts.cut_to:
        yield Remark(
            "", f"The file was cut to each image's best {facts.cut_to} triplets under the graph constraint."
        )
    if facts.assumed_names == "vg150":
        yield Remark(
            "VG150's names assumed", "The file names no predicates, so they are taken to be VG150's."
        )
    for each in facts.adjustments:
        if each.is_saved:
            yield Remark(
                f"saved after {each.setting}", f"The saved scores were already adjusted by {each.setting}."
            )
        if each.images is None:
            yield Remark(
                "fitted on unlisted images",
                f"The images that {each.setting} was fitted on are not listed. If they are scored here, these "
                "metrics are too high.",
            )
        if each.simulated and not facts.simulated:
            yield Remark("fitted on simulated scenes", f"{each.setting} was fitted on simulated scenes.")


def _on_reading(facts: Provenance) -> Iterator[Remark]:
    if failed := facts.responses_failed:
        part = f"{failed:,} of {counted(facts.responses, 'response')}"
        yield Remark(f"{part} failed", f"{part} failed, and so gave no prediction.")
    if salvaged := facts.responses_salvaged:
        yield Remark("", f"Responses with a defect, of which all that is clear was read: {salvaged:,}.")
    if malformed := facts.triplets_malformed:
        yield Remark(
            "", f"Malformed triplets, which keep their place in the ranking as misses: {malformed:,}."
        )
    for each in facts.aliased:
        yield Remark(
            f"aliases from {each.source}",
            f"The aliases in {each.source} changed {counted(each.names, 'name')} of the predictions.",
        )
    if facts.objects_dropped or facts.triplets_dropped:
        triplets = counted(facts.triplets_dropped, "triplet")
        yield Remark(
            f"{triplets} dropped",
            f"Dropped for unknown names: {counted(facts.objects_dropped, 'object')} and {triplets}. They would "
            "otherwise take places in the ranking, and count as misses.",
        )


def _on_counting(facts: Provenance) -> Iterator[Remark]:
    protocol, changes = facts.protocol, facts.protocol.changes
    if protocol.name != BENCHMARK.name:
        named, start = (
            PROTOCOLS[protocol.name],
            "Changed from" if set(changes) - {"subset", "aliases", "groups"} else "Counted by",
        )
        yield Remark(
            f"{protocol.name} protocol",
            f"{start} {named.project}'s protocol ({protocol.name}): {named.summary}.",
        )
    if protocol.match in _MATCHES:
        yield _MATCHES[protocol.match]
    if {"pair_limit", "whole_lists"} & set(changes) and not protocol.whole_lists:
        limit = counted(protocol.pair_limit or 0, "predicate")
        yield Remark(f"{limit} a pair", f"Each pair offers at most {limit}.")
    if "duplicates" in changes:
        times = "once" if protocol.duplicates == "dropped" else "each time"
        yield Remark(
            f"duplicates {protocol.duplicates}",
            f"A true triplet that is listed more than once counts {times}.",
        )
    for field, what in ("recall", "Recall"), ("mean_recall", "Each predicate's recall"):
        if field in changes:
            way = getattr(protocol, field)
            how = "pooled" if way == "pooled" else "averaged"
            yield Remark(f"{way} {field.replace('_', ' ')}", f"{what} is {how} over images.")
    names = [name for name, _ in protocol.groups]
    if "groups" in changes:
        yield Remark("", f"Your groups are {', '.join(names)}.")
    if set(names) & set(GROUPS):
        yield Remark("own groups", "Your groups replace those of the same names by training count.")


def on_groups(facts: Provenance) -> str:
    """For wherever the head, middle or tail is shown."""
    source = (
        "No training split is known, so the head, middle and tail go by the counts in the fitting images."
    )
    return "" if facts.has_training_counts else source


def on_zero_shot_list(listed: np.ndarray, true_triplets: int, seen: np.ndarray | None) -> str:
    """From the triplet codes of the list, and those of the training data if they are known."""
    note = f"zR is over the list that was given, which holds {true_triplets:,} of the true triplets."
    if seen is None:
        return f"{note} There is no training split to check it against."
    known = int(np.isin(listed, seen).sum())
    verdict = " Those are not zero-shot." if known else ""
    return f"{note} The training split has {known:,} of the {len(listed):,} listed.{verdict}"


def sentences(facts: Provenance) -> list[str]:
    return [remark.sentence for remark in remarks(facts) if remark.sentence]


def briefly(*facts: Provenance) -> str:
    """For the corner of a chart of these results. It is empty if there is nothing to say."""
    return "; ".join(
        dict.fromkeys(remark.brief for each in facts for remark in remarks(each) if remark.brief)
    )


def scored_on(facts: Provenance) -> str:
    """Such as 'the test split of vg150'. It claims no split that is not known."""
    if facts.images_in_split is None:
        return f"{OWN_GROUND_TRUTH} ({facts.split} split)" if facts.split else OWN_GROUND_TRUTH
    return f"the {facts.split} split of {facts.dataset}"


def caption(facts: Provenance) -> list[str]:
    """The sentences, and last whether it compares with published results."""
    verdict = NOT_STANDARD if facts.protocol.name == BENCHMARK.name else _NOT_THEIR_SPLIT
    return sentences(facts) + [verdict] * (not (facts.standard or facts.simulated))


def data_line(facts: Provenance) -> str:
    part = f" of {facts.images_in_split:,}" if facts.images < (facts.images_in_split or 0) else ""
    images = f"{facts.images:,}{part} images" if part else counted(facts.images, "image")
    split = f", {facts.split} split" if facts.split else ""
    return f"Data: {facts.dataset or OWN_GROUND_TRUTH}{split}, {images}, {facts.mode_name}"


def lines(facts: Provenance) -> list[str]:
    """Everything, opening with the images that score 0 for being left out."""
    said = caption(facts)
    opening = [said.pop(0)] if facts.images_left_out else []
    alpha = alpha_label(facts.alpha, facts.alpha_source, facts.populations or "psi")
    return [
        *opening,
        data_line(facts),
        f"Model: {facts.model}, {alpha}".removesuffix(", "),
        f"Method: {facts.setting}",
        f"Fitted on: {facts.fitted_on}",
        *dict.fromkeys(filter(None, [*said, on_groups(facts), *facts.notes])),
    ]


def as_text(facts: Provenance) -> str:
    """For a terminal, where an option can be named."""
    first, *others = lines(facts)
    advice = " To score only the others, give --subset." if facts.images_left_out else ""
    return "\n".join([first + advice, *others])


def as_dict(facts: Provenance) -> dict[str, object]:
    """The fields of JSON and CSV."""
    names = (
        "mode model alpha method parameters setting fitted_on cross_fitted images images_in_split images_left_out "
        "images_skipped responses responses_failed responses_salvaged "
        "triplets_malformed objects_dropped triplets_dropped "
        "own_ground_truth objects_found simulated standard pairs_given boxes_given cut_to assumed_names alpha_source "
        "populations"
    )
    protocol = facts.protocol
    return {
        "dataset": facts.dataset or OWN_GROUND_TRUTH,
        "split": facts.split or "test",  # as a run calls the images of a file that tells no split
        **{name: getattr(facts, name) for name in names.split()},
        "notes": list(dict.fromkeys(filter(None, [*sentences(facts), on_groups(facts), *facts.notes]))),
        "protocol": protocol.name,
        "match": protocol.match,
        "aliases": ", then ".join(each.source for each in facts.aliased) or None,
        "names_aliased": sum(each.names for each in facts.aliased),
        "pair_limit": None if protocol.whole_lists and not facts.has_probabilities else protocol.pair_limit,
        "recall": protocol.recall,
        "duplicates": protocol.duplicates,
        "mean_recall": protocol.mean_recall,
        "subset": protocol.subset,
        "version": VERSION,
    }


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
