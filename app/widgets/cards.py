"""Ground-truth triplets as a grid of pictures, each with what was predicted for it and a link to its scene."""

from html import escape
from pathlib import Path

import numpy as np
import streamlit as st

from sgg_core.analysis.comparison import STATUSES
from sgg_core.analysis.misses import HIT, MISSES, miss_kinds
from sgg_core.analysis.search import Query, search
from sgg_core.data.scenes import Scenes
from sgg_core.graphs.render.photo_panel import thumbnail
from sgg_core.workspace import open_files
from sgg_core.workspace.cache import stamp

from ..routes import Picture
from ..state import navigation
from ..state.selection import Selection


def find(selection: Selection, query: Query, training: bool = False, with_photo: bool = False) -> np.ndarray:
    scenes, split = _scenes(selection, training)
    comparison = None if training else selection.comparison
    photographed = selection.dataset.has_photo(split, scenes) if selection.dataset else None
    return search(scenes, query, comparison, photographed, with_photo)


def show(selection: Selection, triplets: np.ndarray, training: bool = False) -> None:
    """As one piece of HTML, which a browser draws far sooner than sixty of Streamlit's elements."""
    (scenes, split), dataset = _scenes(selection, training), selection.dataset
    cards, pictures = [], []
    for triplet in triplets.tolist():
        image, vocabulary = scenes.triplet_images[triplet], scenes.vocabulary
        photo = dataset.photo(split, scenes.file_names[image]) if dataset else None
        subject, predicate, object_ = scenes.triplet_labels[triplet]
        names = vocabulary.objects[subject], vocabulary.predicates[predicate], vocabulary.objects[object_]
        pictures.append(picture := _picture(scenes, triplet, photo))
        # By address, so that the browser keeps it: twelve photos in the HTML are a megabyte for each slider move.
        card = f'<img alt="" src="{picture.address}">' + "<p>{} <b>{}</b> {}</p>".format(*map(escape, names))
        if training:
            card += f"<small>image {escape(scenes.image_ids[image])}</small>"
        else:
            position = triplet - scenes.pairs.offsets[image]
            link = escape(navigation.href("scenes", image=scenes.image_ids[image], triplet=position))
            card += f'{_verdict(selection, triplet)}<a class="in-app" href="{link}">Open the scene →</a>'
        cards.append(f"<article>{card}</article>")
    st.session_state["pictures"] = pictures  # still served, should other tabs push them out of the cache
    st.html(f'<div class="cards">{"".join(cards)}</div>')


def _picture(scenes: Scenes, triplet: int, photo: Path | None) -> Picture:
    """A slider shows the same pictures again, and each decodes a photo."""
    key = scenes, triplet, photo and stamp(photo)
    return open_files.shared("picture", key, lambda: Picture(thumbnail(scenes, triplet, photo)))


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
