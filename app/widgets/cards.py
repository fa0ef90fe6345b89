"""Ground-truth triplets as a grid of pictures, each with what was predicted for it and a link to its scene."""

from functools import lru_cache
from html import escape
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit import runtime

from sgg_core.analysis.comparison import STATUSES
from sgg_core.analysis.misses import HIT, MISSES, miss_kinds
from sgg_core.analysis.search import Query, search
from sgg_core.data.scenes import Scenes
from sgg_core.graphs.render.photo_panel import thumbnail
from sgg_core.workspace.cache import stamp

from ..state import navigation
from ..state.selection import Selection


def find(selection: Selection, query: Query, training: bool = False, with_photo: bool = False) -> np.ndarray:
    scenes, split = _scenes(selection, training)
    comparison = None if training else selection.comparison
    photographed = selection.dataset.has_photo(split, scenes) if selection.dataset else None
    return search(scenes, query, comparison, photographed, with_photo)


def show(selection: Selection, triplets: np.ndarray, training: bool = False) -> None:
    """As one piece of HTML, which a browser draws far sooner than sixty of Streamlit's elements."""
    cards = "".join(_card(selection, triplet, training) for triplet in triplets.tolist())
    st.html(f'<div class="cards">{cards}</div>')


def _card(selection: Selection, triplet: int, training: bool) -> str:
    (scenes, split), dataset = _scenes(selection, training), selection.dataset
    image, vocabulary = scenes.triplet_images[triplet], scenes.vocabulary
    photo = dataset.photo(split, scenes.file_names[image]) if dataset else None
    subject, predicate, object_ = scenes.triplet_labels[triplet]
    names = vocabulary.objects[subject], vocabulary.predicates[predicate], vocabulary.objects[object_]
    picture = _picture(scenes, triplet, photo, photo and stamp(photo))
    # By address, so that the browser keeps it: twelve photos in the HTML are a megabyte for each slider move.
    address = runtime.get_instance().media_file_mgr.add(picture, "image/svg+xml", f"card-{triplet}")
    lines = [f'<img alt="" src="{address}">', "<p>{} <b>{}</b> {}</p>".format(*map(escape, names))]
    if training:
        lines.append(f"<small>image {escape(scenes.image_ids[image])}</small>")
    else:
        position = triplet - scenes.pairs.offsets[image]
        link = navigation.href("scenes", image=scenes.image_ids[image], triplet=position)
        lines += [
            _verdict(selection, triplet),
            f'<a class="in-app" href="{escape(link)}">Open the scene →</a>',
        ]
    return f"<article>{''.join(lines)}</article>"


@lru_cache(maxsize=240)  # a slider shows the same pictures again, and each decodes a photo
def _picture(scenes: Scenes, triplet: int, photo: Path | None, _stamp: object) -> bytes:
    return thumbnail(scenes, triplet, photo).encode()


def _scenes(selection: Selection, training: bool) -> tuple[Scenes, str]:
    if training:
        return selection.training, "train"
    return selection.after.scenes, selection.split


def _verdict(selection: Selection, triplet: int) -> str:
    names, status = selection.run.vocabulary.predicates, STATUSES[selection.comparison.status[triplet]]
    predicted = (side.answers[triplet] for side in (selection.before, selection.after))
    before, after = (escape(names[label]) if label >= 0 else "no pair" for label in predicted)
    cause = miss_kinds(selection.after)[triplet]
    verdict = f'<p><mark class="{status.replace(" ", "-")}">{status}</mark> {before} → {after}</p>'
    return verdict if cause == HIT else f"{verdict}<small>{MISSES[cause]}</small>"
