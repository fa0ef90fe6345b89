"""Every change to what is stored, as a step from one format to the next.

A step gets the fields of a record as JSON has them, where an array is the name of its file, and may put arrays in
their place. Formats 1 and 2 kept some facts only in sentences, so this is the one place that reads a note.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Fields = dict[str, Any]
Read = Callable[[str], np.ndarray]

_ADJUSTED = re.compile(r"The scores are already adjusted by (.+?)(?:, fitted on (.+))?\.")
_PART_OF_SPLIT = re.compile(r"Scored on [\d,]+ of the ([\d,]+) \w+ images of (.+)\.")
_BY_BOXES = (
    "Objects are matched by their boxes. PSG's published results match masks, so they are not comparable."
)


def migrated(kind: str, fields: Fields, version: int, read: Read) -> Fields:
    """The fields of a record of that class and format, as the present format has them."""
    for until, step in _STEPS.get(kind, {}).items():
        fields = step(fields, read) if version <= until else fields
    return fields


def facts_in_notes(notes: Sequence[str], has_ground_truth: bool) -> Fields:
    """Fields of `Provenance`, from the notes of an export that has none."""
    facts: Fields = {"adjustments": [], "notes": [], "has_masks": _BY_BOXES in notes}
    for note in notes:
        if match := _ADJUSTED.fullmatch(note):
            setting, fitted_on = match.groups()
            adjusted: Fields = {"setting": setting}
            if fitted_on:  # a run fitted it, and never on the images that it wrote
                adjusted |= {
                    "fitted_on": fitted_on,
                    "cross_fitted": "(cross-fitted" in fitted_on,
                    "images": {},
                }
            facts["adjustments"].insert(0, adjusted)
        elif match := _PART_OF_SPLIT.fullmatch(note):
            facts |= {"images_in_split": int(match[1].replace(",", "")), "dataset": match[2]}
        elif note != _BY_BOXES:
            facts["notes"].append(note)
    return facts | {"own_ground_truth": has_ground_truth and "dataset" not in facts}


def _model_from_1(fields: Fields, read: Read) -> Fields:
    tables = fields["evidence"]["tables"]
    names = [*(f"{step / 20:g}" for step in range(21)), "eq26"]
    fields["evidence"]["carried_factors"] = np.stack([read(tables[name]) for name in names])
    renamed = {"trained_marks": "training_box_hashes", "tuned_marks": "tuning_box_hashes"}
    return {renamed.get(name, name): value for name, value in fields.items()}


def _model_from_2(fields: Fields, read: Read) -> Fields:
    return fields | {
        "evidence": fields["evidence"] | {"stored_factors": fields["evidence"]["carried_factors"]}
    }


def _dataset_from_1(fields: Fields, read: Read) -> Fields:
    if any(note.startswith("The file has no splits") for note in fields["notes"]):
        fields["file_order"] = np.arange(
            sum(len(read(each["image_ids"])) for each in fields["splits"].values())
        )
    return fields


def _dataset_from_2(fields: Fields, read: Read) -> Fields:
    notes, simulated = fields["notes"], {"simulated": fields.get("simulated", False)}
    return fields | {
        "splits": {split: scenes | simulated for split, scenes in fields["splits"].items()},
        "notes": [note for note in notes if note != _BY_BOXES],
        "split_notes": [note for note in notes if " split" in note],
        "sizes_assumed": any(note.startswith("Images of unknown size") for note in notes),
        "has_masks": _BY_BOXES in notes,
    }


def _predictions_from_2(fields: Fields, read: Read) -> Fields:
    scores, truth, listed = fields["scores"], fields.get("truth"), fields.get("listed")
    scores["mode"] = None
    alpha, has_probabilities = fields.get("alpha"), fields.get("has_probabilities", True)
    provenance = facts_in_notes(fields["notes"], truth is not None)
    provenance |= {name: fields[name] for name in ("mode", "split", "simulated", "ranked") if name in fields}
    provenance |= {
        "model": fields.get("file") or "",
        "alpha": alpha,
        "alpha_source": None if alpha is None else fields.get("alpha_source", "trained"),
        "populations": (fields.get("populations") or "psi") if alpha else None,
        "listed": bool(listed) or not has_probabilities,
        "has_probabilities": has_probabilities,
    }
    if listed:
        fields["vocabulary"] = {"objects": listed["object_names"], "predicates": []}
    if not has_probabilities:
        fields["scores"] = _listed_scores(scores, listed, fields["vocabulary"]["predicates"], read)
    fields |= {"provenance": provenance, "scenes": truth} | (
        {"file_names": truth["file_names"]} if truth else {}
    )
    return {name: value for name, value in fields.items() if value is not None}


def _listed_scores(scores: Fields, listed: Fields | None, names: list[str], read: Read) -> Fields:
    """One row for each triplet, best first: from a list's one column of scores, or from its export's table."""
    table, offsets = read(scores["foreground"]), read(scores["pairs"]["offsets"])
    if scores.get("unknown"):
        unknown = read(scores["unknown"])
        table, names = (
            np.hstack([table, unknown]),
            [*names, *(f"(unknown {n + 1})" for n in range(unknown.shape[1]))],
        )
    pairs, predicates = np.nonzero(table)
    values, images = table[pairs, predicates], np.searchsorted(offsets, pairs, "right") - 1
    if listed:
        names, predicates = listed["predicate_names"], read(listed["predicates"])[pairs]
    order = np.lexsort((-values, images))
    ends = read(scores["pairs"]["ends"])[pairs[order]]
    return scores | {
        "pairs": {"offsets": np.searchsorted(images, np.arange(len(offsets))), "ends": ends},
        "foreground": np.zeros((len(order), 0), np.float32),
        "background": np.zeros(len(order), np.float32),
        "unknown": {
            "names": names,
            "predicates": predicates[order].astype(np.int32),
            "scores": values[order],
        },
    }


def _import_from_2(fields: Fields, read: Read) -> Fields:
    return fields | {"stated": {"mode": fields.get("mode")}}


# By the name of the class, and then by the last format that needs the step.
_STEPS: dict[str, dict[int, Callable[[Fields, Read], Fields]]] = {
    "ModelCard": {1: _model_from_1, 2: _model_from_2},
    "Dataset": {1: _dataset_from_1, 2: _dataset_from_2},
    "Predictions": {2: _predictions_from_2},
    "Import": {2: _import_from_2},
}
