"""Triplet lists in JSON, JSON Lines and CSV, as flat columns. They hold predictions, or a dataset."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from sgg_core import limits
from sgg_core.data.boxes import Frame
from sgg_core.data.provenance import Provenance
from sgg_core.errors import InputError
from sgg_core.formats import csv_table
from sgg_core.formats.checks import check_boxes, check_counts
from sgg_core.formats.text import Id, Row, decode, opened_text, read_text
from sgg_core.support import ragged

CSV_SUFFIXES, LINES_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".ndjson")
SUFFIXES = CSV_SUFFIXES + LINES_SUFFIXES  # and .json, which other formats have too
WANTED = (
    'for each image its "image" and "triplets", each with "subject", "subject_box", "predicate", "object" and '
    '"object_box"; or in a CSV the columns image, subject, subject_x1 … subject_y2, predicate, object and '
    "object_x1 … object_y2"
)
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


class _Triplet(Row):
    subject: str
    subject_box: tuple[float, float, float, float]
    object: str
    object_box: tuple[float, float, float, float]
    predicate: str | None = None
    score: float | None = None
    scores: list[float] | None = None
    subject_score: float = 1
    object_score: float = 1


class _Image(Row):
    image: Id
    triplets: list[_Triplet] | msgspec.UnsetType | None = msgspec.UNSET
    width: float | None = None
    height: float | None = None
    split: str | None = None
    resized_to: tuple[int, int] | None = None
    box_frame: Frame | None = None
    sgg_lens: Provenance | None = None  # what an export recorded


class _Names(dict[str, int]):
    def of(self, names: Iterable[str]) -> np.ndarray:
        return np.array([self.setdefault(name, len(self)) for name in names], np.int32)


def read(path: Path) -> TripletList:
    found = _from_csv(path) if path.suffix.lower() in CSV_SUFFIXES else _from_json(path)
    images = ragged.owners(found.offsets)
    check_counts(limits.TRIPLETS, np.diff(found.offsets), found.file_names, path)
    limits.NAME_LENGTH.check(max(map(len, found.object_names + found.predicate_names)), path)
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


def _from_json(path: Path) -> TripletList:
    """Each image becomes arrays at once, since its triplets take several times the memory as objects."""
    objects, predicates, images, parts = _Names(), _Names(), [], []
    tables: list[np.ndarray] = []
    for image in _images(path):
        rows, image.triplets = image.triplets or [], None
        images.append(image)
        parts.append(
            (
                objects.of(name for row in rows for name in (row.subject, row.object)).reshape(-1, 2),
                np.array([row.subject_box + row.object_box for row in rows], float).reshape(-1, 2, 4),
                predicates.of(row.predicate or "" for row in rows),
                np.array([row.score for row in rows], float),
            )
        )
        if rows:
            width = tables[0].shape[1] - 2 if tables else len(rows[0].scores or ())
            tables.append(_all_scores(rows, width, f"{path}, image {image.image},"))
    if not tables:
        raise InputError(f"{path} holds no triplet.")
    labels, xyxy, named, scores = map(np.concatenate, zip(*parts))
    table = np.concatenate(tables)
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
        _provenance(images, path),
    )


def _provenance(images: list[_Image], path: Path) -> Provenance:
    """Entries of one export agree, though only its first lists the images that an adjustment was fitted on."""
    stated = [image.sgg_lens for image in images if image.sgg_lens] or [Provenance()]
    if any(each.adjustments != stated[0].adjustments for each in stated):
        raise InputError(f"{path} joins exports that were adjusted in different ways. Score each by itself.")
    fullest = max(stated, key=lambda each: sum(step.images is not None for step in each.adjustments))
    return replace(fullest, simulated=any(each.simulated for each in stated))


def _all_scores(rows: list[_Triplet], width: int, where: str) -> np.ndarray:
    """(triplets, 2 + width): the two object scores, and then `scores`."""
    if any(len(row.scores or ()) != width or not (width or row.predicate is not None) for row in rows):
        raise InputError(
            f'{where} has a triplet with neither a "predicate" nor as many "scores" as the first in the file.'
        )
    with np.errstate(over="ignore"):  # what is too large is refused later
        return np.array(
            [(row.subject_score, row.object_score, *(row.scores or ())) for row in rows], np.float32
        )


def _images(path: Path) -> Iterator[_Image]:
    """An entry is an image with its triplets or, as pandas writes a table, one triplet with its image."""
    gathered: dict[tuple[Id, str | None], _Image] = {}
    for entry, where in _entries(path):
        image = decode(entry, _Image, where)
        if image.triplets is not msgspec.UNSET:
            yield image
            continue
        first = gathered.setdefault((image.image, image.split), image)
        first.triplets = first.triplets or []
        first.triplets.append(decode(entry, _Triplet, where))
    yield from gathered.values()


def _entries(path: Path) -> Iterator[tuple[str | msgspec.Raw, str]]:
    """Each with its place in the file. JSON and JSON Lines are often saved under each other's ending."""
    with opened_text(path) as file:
        start = file.read(1_000).lstrip()
        file.seek(0)
        if start.startswith("["):
            entries = enumerate(decode(read_text(path), list[msgspec.Raw], path), 1)
            yield from ((entry, f"{path}, entry {number},") for number, entry in entries)
        elif path.suffix.lower() in LINES_SUFFIXES or _ONE_LINE.fullmatch(next(filter(str.strip, file), "")):
            file.seek(0)
            lines = enumerate(file, 1)
            yield from ((line, f"{path}, line {number},") for number, line in lines if line.strip())
        else:
            yield read_text(path), str(path)


def _from_csv(path: Path) -> TripletList:
    """A row with only an image says that it has no triplet."""
    words = ["subject", "predicate", "object"]
    boxes = {"subject_box": _CORNERS[:4], "object_box": _CORNERS[4:]}
    numbers = [*_CORNERS, "score", "subject_score", "object_score", "width", "height"]
    table = csv_table.read(path, ["image", *words, "split", *boxes], numbers)
    for name in boxes.keys() & set(table):  # as pandas writes a column of lists
        table[boxes[name]] = csv_table.lists(table[name], 4, path)
    csv_table.require(table, ["image", *words, *_CORNERS], path)
    csv_table.require_cells(table, ["image"], path)
    table = table.reindex(columns=["image", *words, "split", *numbers])
    table["split"] = table["split"].astype(object).fillna("")
    rows = table[table[[*words, *_CORNERS]].notna().any(axis=1)]
    csv_table.require_cells(rows, [*words, *_CORNERS], path)
    if not len(rows):
        raise InputError(f"{path} holds no triplet.")

    grouped = table.groupby(["split", "image"], sort=False)
    if (unsure := grouped[["width", "height"]].nunique().max(axis=1) > 1).any():
        raise InputError(f"{path} gives the image {unsure.idxmax()[1]} more than one width or height.")
    sizes, images = grouped[["width", "height"]].first(), grouped.ngroup().loc[rows.index].to_numpy()
    rows = rows.iloc[np.argsort(images, kind="stable")]
    objects, predicates = _Names(), _Names()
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
