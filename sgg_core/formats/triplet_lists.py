"""Triplet lists in JSON, JSON Lines and CSV, as flat columns. They hold predictions, or a dataset."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import Path
from statistics import mode
from typing import Any, TypeVar

import msgspec
import numpy as np

from sgg_core import limits
from sgg_core.data.boxes import Frame
from sgg_core.data.provenance import Provenance
from sgg_core.errors import InputError
from sgg_core.formats import csv_table
from sgg_core.formats.checks import LARGEST_COORDINATE, check_boxes, check_counts
from sgg_core.formats.text import Id, Row, decode, opened_text, read_text
from sgg_core.support import ragged

R = TypeVar("R", bound=Row)
CSV_SUFFIXES, LINES_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".ndjson")
SUFFIXES = CSV_SUFFIXES + LINES_SUFFIXES  # and .json, which other formats have too
WANTED = (
    'for each image its "image" and "triplets", each with "subject", "subject_box", "predicate", "object" and '
    '"object_box"; or in a CSV the columns image, subject, subject_x1 … subject_y2, predicate, object and '
    "object_x1 … object_y2"
)
UNREADABLE = "(unreadable)"  # the names of a malformed triplet
Box = tuple[float, float, float, float]
NO_BOX: Box = (np.nan,) * 4
_ONE_LINE = re.compile(r"\s*\{.*\}\s*")  # a whole entry
_CORNERS = [f"{end}_{corner}" for end in ("subject", "object") for corner in ("x1", "y1", "x2", "y2")]


@dataclass(frozen=True, eq=False)
class TripletList:
    """Image by image, and within an image in the order of the file."""

    file_names: list[str]
    sizes: np.ndarray  # (images, 2): what the boxes refer to; NaN where the file does not say
    splits: list[str]  # empty where the file does not say
    offsets: np.ndarray
    object_names: list[str]  # as they are spelt
    predicate_names: list[str]
    labels: np.ndarray  # (triplets, 2): of subject and object, as positions in object_names
    xyxy: np.ndarray  # (triplets, 2, 4)
    predicates: np.ndarray  # (triplets,) positions in predicate_names
    scores: np.ndarray | None  # (triplets,)
    confidence: np.ndarray  # (triplets, 2): of subject and object; 1 where the file does not say
    probabilities: np.ndarray | None = None  # (triplets, K), in place of predicates and scores
    resized: tuple[int, int] | None = None
    frame: Frame | None = None
    provenance: Provenance = field(default_factory=Provenance)  # what an export recorded
    others: tuple[tuple[int, str, Box], ...] = ()  # the objects that are in no triplet: image, name and box


class _Triplet(Row):
    subject: str
    object: str
    subject_box: Box | None = None
    object_box: Box | None = None
    predicate: str | None = None
    score: float | None = None
    scores: list[float] | None = None
    subject_score: float = 1
    object_score: float = 1


class _Image(Row):
    image: Id
    triplets: list[msgspec.Raw] | msgspec.UnsetType | None = msgspec.UNSET
    other_objects: list[tuple[str, Box | None]] | None = None
    width: float | None = None
    height: float | None = None
    split: str | None = None
    resized_to: tuple[int, int] | None = None
    box_frame: Frame | None = None
    sgg_lens: Provenance | None = None  # what an export recorded


class Names(dict[str, int]):
    def of(self, names: Iterable[str]) -> np.ndarray:
        return np.array([self.setdefault(name, len(self)) for name in names], np.int32)


def read(path: Path, forgiving: bool = False) -> TripletList:
    """`forgiving` is for predictions: a box may be missing, and up to half of the triplets may be malformed."""
    found = (_from_csv if path.suffix.lower() in CSV_SUFFIXES else _from_json)(path, forgiving)
    if forgiving:
        found, malformed = _marked(found)
        if 2 * malformed.sum() > len(malformed) and not found.provenance.responses:
            read(path)  # which names the first fault
    images = ragged.owners(found.offsets)
    check_counts(limits.TRIPLETS, np.diff(found.offsets), found.file_names, path)
    limits.NAME_LENGTH.check(max(map(len, found.object_names + found.predicate_names)), path)
    if not forgiving:
        check_boxes(found.xyxy.reshape(-1, 8), images, found.file_names, path)
    unusable = ~((found.sizes > 0).all(axis=1) | np.isnan(found.sizes).all(axis=1))
    if unusable.any():
        name = found.file_names[unusable.argmax()]
        raise InputError(f"{path}: the image {name} needs both a width and a height above 0, or neither.")
    if found.scores is not None and (lacking := ~np.isfinite(found.scores)).any():
        name = found.file_names[images[lacking.argmax()]]
        raise InputError(
            f"{path}: a triplet of the image {name} has no finite score, though others have one."
        )
    return found


def usable(xyxy: np.ndarray) -> np.ndarray:
    """A box with a corner that is missing or absurd is no box."""
    return np.where((np.abs(xyxy) < LARGEST_COORDINATE).all(axis=-1, keepdims=True), xyxy, np.nan)


def salvaged(entry: Any, kind: type[R], **otherwise: Any) -> R:
    """With those of an entry's fields that are well-formed."""
    for name, expected in _types(kind).items():
        with suppress(ValueError, LookupError, TypeError):
            otherwise[name] = msgspec.convert(entry[name], expected, strict=False)
    return kind(**otherwise)


@cache
def _types(kind: type[Row]) -> dict[str, Any]:
    return {each.name: each.type for each in msgspec.structs.fields(kind)}


def _marked(found: TripletList) -> tuple[TripletList, np.ndarray]:
    """A triplet with any fault beyond its boxes loses all its names. Also returns which those are."""
    objects, predicates = (
        Names(zip(names, count())) for names in (found.object_names, found.predicate_names)
    )
    (no_object,), (no_predicate,) = objects.of([UNREADABLE]), predicates.of([UNREADABLE])
    malformed = (found.labels == no_object).any(axis=1) | (found.predicates == no_predicate)
    malformed |= ~np.isfinite(found.confidence).all(axis=1)
    if (scores := found.scores) is not None and (has_score := np.isfinite(scores)).any():
        # Without a score it follows the triplet before it or, as its image's first, leads.
        malformed |= ~has_score
        has_score[found.offsets[:-1][np.diff(found.offsets) > 0]] = True
        scores = np.where(np.isfinite(scores), scores, scores[np.isfinite(scores)].max())
        scores = scores[np.maximum.accumulate(np.arange(len(scores)) * has_score)]
    return replace(
        found,
        object_names=list(objects),
        predicate_names=list(predicates),
        labels=np.where(malformed[:, None], no_object, found.labels),
        xyxy=np.where(malformed[:, None, None], np.nan, usable(found.xyxy)),
        predicates=np.where(malformed, no_predicate, found.predicates),
        scores=scores,
        confidence=np.where(np.isfinite(found.confidence), found.confidence, 1),
    ), malformed


def _from_json(path: Path, forgiving: bool) -> TripletList:
    """Each image becomes arrays at once, since its triplets take several times the memory as objects."""
    objects, predicates, images, parts = Names(), Names(), [], []
    tables: list[np.ndarray] = []
    for image, rows in _images(path, forgiving):
        images.append(image)
        if rows:
            width = tables[0].shape[1] - 2 if tables else mode(len(row.scores or ()) for row in rows)
            tables.append(_all_scores(rows, width, f"{path}, image {image.image},", forgiving))
        boxes = [(row.subject_box or NO_BOX) + (row.object_box or NO_BOX) for row in rows]
        parts.append(
            (
                objects.of(name for row in rows for name in (row.subject, row.object)).reshape(-1, 2),
                np.array(boxes, float).reshape(-1, 2, 4),
                predicates.of(row.predicate or "" for row in rows),
                np.array([row.score for row in rows], float),
            )
        )
    provenance = _provenance(images, path)
    if not (tables or provenance.responses):
        raise InputError(f"{path} holds no triplet.")
    labels, xyxy, named, scores = map(np.concatenate, zip(*parts))
    table = np.concatenate(tables or [np.ones((0, 2), np.float32)])
    return TripletList(
        [str(image.image) for image in images],
        np.array([(image.width, image.height) for image in images], float),
        [image.split or "" for image in images],
        ragged.offsets_of([len(part[0]) for part in parts]),
        list(objects),
        list(predicates),
        labels,
        xyxy,
        named,
        None if table.shape[1] > 2 or np.isnan(scores).all() else scores,
        table[:, :2],
        table[:, 2:] if table.shape[1] > 2 else None,
        next((image.resized_to for image in images if image.resized_to), None),
        next((image.box_frame for image in images if image.box_frame), None),
        provenance,
        tuple(
            (row, name, box or NO_BOX)
            for row, image in enumerate(images)
            for name, box in image.other_objects or ()
        ),
    )


def _provenance(images: list[_Image], path: Path) -> Provenance:
    """Entries of one export agree, though only its first lists the images that an adjustment was fitted on."""
    stated = [image.sgg_lens for image in images if image.sgg_lens] or [Provenance()]
    if any(each.adjustments != stated[0].adjustments for each in stated):
        raise InputError(f"{path} joins exports that were adjusted in different ways. Score each by itself.")
    fullest = max(stated, key=lambda each: sum(step.images is not None for step in each.adjustments))
    return replace(fullest, simulated=any(each.simulated for each in stated))


def _all_scores(rows: list[_Triplet], width: int, where: str, forgiving: bool) -> np.ndarray:
    """(triplets, 2 + width): the two object scores, and then `scores`."""
    for row in rows:
        if len(row.scores or ()) != width or not (width or row.predicate is not None):
            if not forgiving:
                raise InputError(
                    f'{where} has a triplet with neither a "predicate" nor as many "scores" as the others.'
                )
            row.subject, row.scores = UNREADABLE, [0] * width
    with np.errstate(over="ignore"):  # what is too large is refused later
        return np.array(
            [(row.subject_score, row.object_score, *(row.scores or ())) for row in rows], np.float32
        )


def _images(path: Path, forgiving: bool) -> Iterator[tuple[_Image, list[_Triplet]]]:
    """An entry is an image with its triplets or, as pandas writes a table, one triplet with its image."""
    gathered: dict[tuple[Id, str | None], tuple[_Image, list[_Triplet]]] = {}
    for entry, where in entries(path):
        image = decode(entry, _Image, where)
        listed, image.triplets = image.triplets, None
        texts = [entry] if listed is msgspec.UNSET else listed or []
        place = f"{where} for the image {image.image},"
        rows = [_triplet(text, place, forgiving) for text in texts]
        if listed is msgspec.UNSET:
            gathered.setdefault((image.image, image.split), (image, []))[1].extend(rows)
        else:
            yield image, rows
    yield from gathered.values()


def _triplet(text: str | msgspec.Raw, where: str, forgiving: bool) -> _Triplet:
    try:
        return decode(text, _Triplet, where)
    except InputError:
        if not forgiving:
            raise
    # A malformed box is only missing, but a malformed score must not pass for one that was left out.
    entry = decode(text, Any, where)
    spoilt = {
        name: np.inf
        for name in ("score", "subject_score", "object_score")
        if isinstance(entry, dict) and name in entry
    }
    return salvaged(entry, _Triplet, subject=UNREADABLE, object=UNREADABLE, **spoilt)


def entries(path: Path) -> Iterator[tuple[str | msgspec.Raw, str]]:
    """Each with its place in the file. JSON and JSON Lines are often saved under each other's ending."""
    with opened_text(path) as file:
        start = file.read(1_000).lstrip()
        file.seek(0)
        if start.startswith("["):
            listed = enumerate(decode(read_text(path), list[msgspec.Raw], path), 1)
            yield from ((entry, f"{path}, entry {number},") for number, entry in listed)
        elif path.suffix.lower() in LINES_SUFFIXES or _ONE_LINE.fullmatch(next(filter(str.strip, file), "")):
            file.seek(0)
            lines = enumerate(file, 1)
            yield from ((line, f"{path}, line {number},") for number, line in lines if line.strip())
        else:
            yield read_text(path), str(path)


def _from_csv(path: Path, forgiving: bool) -> TripletList:
    """A row with only an image says that it has no triplet."""
    words = ["subject", "predicate", "object"]
    boxes = {"subject_box": _CORNERS[:4], "object_box": _CORNERS[4:]}
    own = [*_CORNERS, "score", "subject_score", "object_score"]
    numbers = [*own, "width", "height"]
    table = csv_table.read(path, ["image", *words, "split", *boxes], numbers, own if forgiving else ())
    for name in boxes.keys() & set(table):  # as pandas writes a column of lists
        table[boxes[name]] = csv_table.lists(table[name], 4, path, forgiving)
    corners = _CORNERS if set(_CORNERS) & set(table) or not forgiving else []
    csv_table.require(table, ["image", *words, *corners], path)
    csv_table.require_cells(table, ["image"], path)
    table = table.reindex(columns=["image", *words, "split", *numbers])
    table["split"] = table["split"].astype(object).fillna("")
    rows = table[table[[*words, *_CORNERS]].notna().any(axis=1)]
    csv_table.require_cells(rows, [] if forgiving else [*words, *_CORNERS], path)
    rows = rows.astype(dict.fromkeys(words, object)).fillna(dict.fromkeys(words, UNREADABLE))
    if not len(rows):
        raise InputError(f"{path} holds no triplet.")

    grouped = table.groupby(["split", "image"], sort=False)
    if (unsure := grouped[["width", "height"]].nunique().max(axis=1) > 1).any():
        raise InputError(f"{path} gives the image {unsure.idxmax()[1]} more than one width or height.")
    sizes, images = grouped[["width", "height"]].first(), grouped.ngroup().loc[rows.index].to_numpy()
    rows = rows.iloc[np.argsort(images, kind="stable")]
    objects, predicates = Names(), Names()
    labels = objects.of(rows[["subject", "object"]].to_numpy().ravel())
    named = predicates.of(rows["predicate"])
    return TripletList(
        [name for _, name in sizes.index],
        sizes.to_numpy(float),
        [split for split, _ in sizes.index],
        ragged.offsets_of(np.bincount(images, minlength=len(sizes))),
        list(objects),
        list(predicates),
        labels.reshape(-1, 2),
        rows[_CORNERS].to_numpy(float).reshape(-1, 2, 4),
        named,
        rows["score"].to_numpy(float) if rows["score"].notna().any() else None,
        rows[["subject_score", "object_score"]].fillna(1).to_numpy(np.float32),
    )
