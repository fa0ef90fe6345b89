"""A language model's responses as R1-SGG saves them: a JSON file an image, or the same entries in one file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from sgg_core import limits
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Protocol
from sgg_core.data.provenance import Provenance
from sgg_core.data.scores import Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats import triplet_lists
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.names import loosely
from sgg_core.formats.notes import Notes, some_of
from sgg_core.formats.predictions.listed_names import as_listed, in_listed_order
from sgg_core.formats.responses import Defect, Graph, Thing, graph_in
from sgg_core.formats.text import Id, Row, decode, read_json
from sgg_core.formats.triplet_lists import UNREADABLE, Names
from sgg_core.support import ragged
from sgg_core.support.progress import track

WANTED = (
    'for each image its "image_id" and the model\'s "response", and optionally the "box_scale" of its boxes'
)
_BOX_SCALE = (1000, 1000)
_SAMPLED_FILES, _SAMPLED_BYTES = 10, 1_000_000
_FILES = "[!.]*.json"
_Side = Annotated[float, msgspec.Meta(gt=0, lt=1e9)]


class _Entry(Row):
    response: Any = None
    image_id: Id | None = None
    image: Any = None
    box_scale: tuple[_Side, _Side] | None = None


def files(path: Path) -> list[Path]:
    """Their names tell nothing, so the first entries are looked into. A .json file is told by its keys."""
    if path.is_dir():
        starts = map(_start, islice(path.glob(_FILES), _SAMPLED_FILES))
        return (
            [path]
            if sum(_has_a_response(each) and b"[" not in each.partition(b"{")[0] for each in starts) > 1
            else []
        )
    return (
        [path]
        if path.suffix.lower() in triplet_lists.LINES_SUFFIXES and _has_a_response(_start(path))
        else []
    )


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_SAMPLED_BYTES).replace(b"\0", b"")  # which UTF-16 has between the letters


def _has_a_response(text: bytes) -> bool:
    """A triplet list may keep the response that it was made from."""
    return b'"response"' in text and b'"triplets"' not in text and b'"subject_box"' not in text


def read(paths: list[Path], folder: Path) -> Predictions:
    path, notes, classes, predicates = paths[0], Notes(), Names(), Names()
    images, sizes, defects, parts, most = [], [], [], [], limits.RESPONSE_ENTRIES.most
    for name, entry in _entries(path):
        text = (
            entry.response
            if isinstance(entry.response, str)
            else msgspec.json.encode(entry.response).decode()
        )
        graph = graph_in(text)
        notes.count(
            f"Responses of which only the first {most:,} objects and relationships are read",
            max(len(graph.objects), len(graph.relationships)) > most,
        )
        images.append(name)
        sizes.append(entry.box_scale or _BOX_SCALE)
        defects.append(graph.defect)
        parts.append(
            _arrays(
                Graph(graph.objects[:most], graph.relationships[:most], graph.defect), classes, predicates
            )
        )
    labels, xyxy, ends, named = map(np.concatenate, zip(*parts))
    offsets, triplet_offsets = (ragged.offsets_of([len(part[column]) for part in parts]) for column in (0, 2))
    owners = ragged.owners(triplet_offsets)
    scores = as_listed(
        Objects(
            offsets, triplet_lists.usable(xyxy).astype(np.float32), labels, np.ones(len(labels), np.float32)
        ),
        Pairs(triplet_offsets, (ends + offsets[owners, None]).astype(np.int32)),
        Unknown(tuple(predicates), named, in_listed_order(owners)),
    )
    return Predictions(
        scores,
        Provenance(listed=True, has_probabilities=False, ranked=False),
        Vocabulary(tuple(classes), ()),
        strings(images, path),
        sizes=np.array(sizes, np.float32),
        has_ids=True,
        defects=np.array(defects, np.int8),
    ).noting(*notes.sentences())


def _entries(path: Path) -> Iterator[tuple[str, _Entry]]:
    """Each with its image."""
    if path.is_dir():
        for file in track(sorted(path.glob(_FILES)), f"Reading {path.name}"):
            try:
                entry = read_json(file, _Entry)
            except InputError:  # the file's name still tells whose response is lost
                entry = _Entry("")
            yield _image(entry) or file.stem, entry
        return
    for text, where in triplet_lists.entries(path):
        if not (image := _image(entry := decode(text, _Entry, where))):
            raise InputError(f'{where} has no "image_id".')
        yield image, entry


def _image(entry: _Entry) -> str:
    return next((str(name) for name in (entry.image_id, entry.image) if isinstance(name, Id)), "")


def _arrays(graph: Graph, classes: Names, predicates: Names) -> tuple[np.ndarray, ...]:
    """A repeated id means its first object. One that is not among the objects gets an object without a box."""
    things, rows, ends = graph.objects, dict[str, int](), []
    for row, thing in enumerate(things):
        rows.setdefault(loosely(thing.id), row)
    for name in (name for each in graph.relationships for name in (each.subject, each.object)):
        ends.append(len(things) if name == UNREADABLE else rows.setdefault(loosely(name), len(things)))
        if ends[-1] == len(things):
            things.append(Thing(name))
    return (
        classes.of(thing.id for thing in things),
        np.array([thing.bbox for thing in things], float).reshape(-1, 4),
        np.array(ends, np.int32).reshape(-1, 2),
        predicates.of(each.predicate for each in graph.relationships),
    )


def judged(found: Predictions, protocol: Protocol) -> Predictions:
    """With nothing left of the responses that fail under the protocol, and with their number."""
    if found.defects is None:
        return found
    is_defective = found.defects > (Defect.BOX if protocol.match == "names" else Defect.NONE)
    fails = is_defective if protocol.strict_responses else found.defects == Defect.UNREADABLE
    scores = found.scores.keep(~fails[ragged.owners(found.scores.objects.offsets)])
    if fails.any():
        found = found.noting(f"The failed responses are for {some_of(found.file_names[fails].tolist())}.")
    return replace(found, scores=scores, defects=None).stating(
        responses=len(found),
        responses_failed=int(fails.sum()),
        responses_salvaged=int((is_defective & ~fails).sum()),
    )
