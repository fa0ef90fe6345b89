"""SGBench's predictions: ranked triplets in JSON and, in its zip, a TIFF of masks for each image."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from sgg_core.data.masks import Masks
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import numbers, strings
from sgg_core.formats.mask_files import read_layers
from sgg_core.formats.mask_store import stored
from sgg_core.formats.names import inside_folder
from sgg_core.formats.predictions.numbered_lists import Triplet, listed, placed, with_names
from sgg_core.formats.text import Id, Position, Row, read_json
from sgg_core.support.progress import track

NAME = "triplets.json"  # in its zip. Under any other name it is matched by boxes, as SGBench matches it
WANTED = "images with an id, triplets, and an annotation of category and bbox for each object"
Box = Annotated[tuple[float, ...], msgspec.Meta(min_length=4)]  # a score may follow the corners


class Instance(Row):
    category: Position
    bbox: Box | None = None


class Image(Row):
    id: Id
    triplets: tuple[Triplet, ...]
    annotation: tuple[Instance, ...] = ()
    seg_filename: str = ""
    # SGBench's README describes these two in place of `annotation`, which its code reads.
    categories: tuple[Position, ...] = ()
    bboxes: tuple[Box, ...] = ()
    placeholder: bool = False  # in an export: its one object stands for none

    @property
    def instances(self) -> list[Instance]:
        boxes = self.bboxes if len(self.bboxes) == len(self.categories) else [None] * len(self.categories)
        return [] if self.placeholder else [*self.annotation] or list(map(Instance, self.categories, boxes))


class File(Row):
    images: list[Image]
    sgg_lens: Provenance = msgspec.field(default_factory=Provenance)  # what an export recorded
    sgg_lens_names: Vocabulary | None = None


def files(path: Path) -> list[Path]:
    """Only its keys tell it from a triplet list."""
    return []


def read(paths: list[Path], folder: Path) -> Predictions:
    path = paths[0]
    file: File = read_json(path, File)
    names, instances = [str(image.id) for image in file.images], [image.instances for image in file.images]
    labels = [[each.category for each in image] for image in instances]
    found = listed(path, names, labels, [image.triplets for image in file.images], file.sgg_lens)
    found = with_names(found, file.sgg_lens_names) if file.sgg_lens_names else found

    def masks_of(image: int) -> Masks:
        stack, count = file.images[image].seg_filename, len(instances[image])
        if not count:
            return Masks.of_edges([], (0, 0))
        where = f"{path}, image {names[image]},"
        if not stack:
            raise InputError(f"{where} has no seg_filename, as the others have.")
        return read_layers(path.parent / inside_folder(stack), count, where)

    masks = None
    if path.name == NAME and any(image.seg_filename for image in file.images):
        # A page is inflated so quickly that threads would only wait for one another.
        masks = stored(map(masks_of, track(range(len(names)), "Reading masks")), folder, path)
    elif lacking := [name for name, image in zip(names, instances) if not all(each.bbox for each in image)]:
        raise InputError(f"{path}, image {lacking[0]}, needs a box for each object, or a mask.")
    xyxy = numbers(((each.bbox or (0, 0, 0, 0))[:4] for image in instances for each in image), 4)
    return replace(placed(found, xyxy, masks, names, path), file_names=strings(names, path))
