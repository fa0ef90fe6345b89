"""One id a photo. Ids decide which images a model may be scored on, so no two photos share one."""

from collections.abc import Sequence

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.formats.datasets.annotations import Annotations
from sgg_core.formats.notes import Notes
from sgg_core.support import ragged


def photo_ids(files: Sequence[Annotations], scenes: Scenes, splits: np.ndarray, notes: Notes) -> np.ndarray:
    """The file stem or, where an earlier photo has that, the split and the whole name."""
    ids = scenes.image_ids.tolist()
    if len(set(ids)) == len(ids):
        return scenes.image_ids
    names = [name for found in files for name in found.file_names]
    folders = [found.photo_folders for found in files for _ in found.file_names]

    def boxes(image: int) -> set[bytes]:
        return {box.tobytes() for box in scenes.objects.xyxy[ragged.span(scenes.objects.offsets, image)]}

    def same_photo(one: int, other: int) -> bool:
        same_file = (folders[one], names[one]) == (folders[other], names[other])
        copied = folders[one] != folders[other] and bool(boxes(one) & boxes(other))
        return (same_file or copied) and (scenes.sizes[one] == scenes.sizes[other]).all()

    first_with_stem: dict[str, int] = {}
    first_with_name: dict[str, int] = {}
    for image, (stem, name) in enumerate(zip(list(ids), names)):
        earlier = {first_with_stem.setdefault(stem, image), first_with_name.setdefault(name, image)} - {image}
        if twins := [other for other in earlier if same_photo(other, image)]:
            notes.count("Images that are listed a second time", 1)
            ids[image] = ids[min(twins)]
        elif earlier:
            ids[image] = f"{splits[image]}/{name}"
    return np.array(ids, str)
