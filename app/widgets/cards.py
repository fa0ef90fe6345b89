"""True triplets as a grid of pictures, each with what was predicted for it and a link to its scene."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import streamlit as st

from sgg_core.analysis.comparison import STATUSES
from sgg_core.analysis.misses import HIT, MISSES, miss_kinds
from sgg_core.analysis.search import Query, search
from sgg_core.data.scenes import Scenes
from sgg_core.graphs.render.thumbnail import thumbnail
from sgg_core.workspace.cache import stamp

from ..state import navigation
from ..state.selection import Selection
from . import ui

COLOURS = dict(zip(STATUSES, ("gray", "orange", "blue", "green")))


def find(selection: Selection, query: Query, training: bool = False, with_photo: bool = False) -> np.ndarray:
    scenes, split = _scenes(selection, training)
    comparison = None if training else selection.comparison
    photographed = selection.dataset.has_photo(split, scenes) if selection.dataset else None
    return search(scenes, query, comparison, photographed, with_photo)


def show(selection: Selection, triplets: np.ndarray, training: bool = False) -> None:
    scenes, split = _scenes(selection, training)
    dataset, vocabulary = selection.dataset, scenes.vocabulary
    columns = [column for _ in range(0, len(triplets), 4) for column in st.columns(4)]
    for column, triplet in zip(columns, triplets.tolist()):
        image = scenes.triplet_images[triplet]
        photo = dataset.photo(split, scenes.file_names[image]) if dataset else None
        subject, predicate, object_ = scenes.triplet_labels[triplet]
        names = vocabulary.objects[subject], vocabulary.predicates[predicate], vocabulary.objects[object_]
        lines = ["{} **{}** {}".format(*map(ui.plain, names))]
        with column.container(border=True, gap="xsmall", height="stretch"):
            st.image(_picture(scenes, triplet, photo, photo and stamp(photo)), width="stretch")
            if training:
                st.markdown(f"{lines[0]}  \n:small[:gray[image {ui.plain(scenes.image_ids[image])}]]")
                continue
            st.markdown("  \n".join(lines + _verdict(selection, triplet)))
            position = triplet - scenes.pairs.offsets[image]
            navigation.link("scenes", "Open the scene →", image=scenes.image_ids[image], triplet=position)


@lru_cache(maxsize=240)
def _picture(scenes: Scenes, triplet: int, photo: Path | None, _stamp: object) -> str:
    return thumbnail(scenes, triplet, photo)


def _scenes(selection: Selection, training: bool) -> tuple[Scenes, str]:
    return (
        (selection.training, "train")
        if training
        else (selection.after.scenes, selection.after.provenance.split)
    )


def _verdict(selection: Selection, triplet: int) -> list[str]:
    names, status = selection.run.vocabulary.predicates, STATUSES[selection.comparison.status[triplet]]
    said = (side.said[triplet] for side in (selection.before, selection.after))
    before, after = (ui.plain(names[label]) if label >= 0 else "no pair" for label in said)
    cause = miss_kinds(selection.after)[triplet]
    lines = [f":{COLOURS[status]}-badge[{status}] :small[{before} → {after}]"]
    return lines + ([] if cause == HIT else [f":small[:gray[{MISSES[cause]}]]"])
