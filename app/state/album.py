"""A user's photos and box edits, which are too large for the address. They are held in memory, never on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from uuid import uuid4
from weakref import WeakValueDictionary

import streamlit as st

from sgg_assets import ASSETS
from sgg_core.errors import InputError
from sgg_core.graphs.editing import EditedBoxes
from sgg_core.graphs.photos import PhotoAnalysis
from sgg_core.vision.photo import BadPhoto, read_photo

from ..access import is_owner

SAMPLES = {path.stem: path for path in sorted((ASSETS / "samples").glob("*.jpg"))}
MOST_UPLOADS = 100  # each takes about 5 MB


@dataclass(eq=False)
class EditedPhoto:
    """One user's work on one photo."""

    analysis: PhotoAnalysis
    edited: EditedBoxes
    key: str = field(default_factory=lambda: uuid4().hex)
    searched: (
        tuple[str, ...] | None
    ) = ()  # the names that the detector was asked for. None is the everyday ones
    problem: Exception | None = None  # why it could not be asked
    checked_before: bool = False


@dataclass(eq=False)
class Album:
    uploads: dict[str, EditedPhoto] = field(default_factory=dict)
    samples: dict[str, EditedPhoto] = field(default_factory=dict)
    refusals: list[InputError] = field(default_factory=list)  # of the last upload, until a page shows them

    def get(self, key: str) -> EditedPhoto | None:
        if key in SAMPLES and key not in self.samples:
            self.samples[key] = _work_on(_sample(key))
        return self.uploads.get(key) or self.samples.get(key)

    def add(self, files: Sequence[IO[bytes]]) -> list[EditedPhoto]:
        """Returns those that could be read."""
        room, added = MOST_UPLOADS - len(self.uploads), []
        for file in files[:room]:
            try:
                work = _work_on(PhotoAnalysis(read_photo(file.read(), file.name)))
            except BadPhoto as problem:
                self.refusals.append(problem)
                continue
            self.uploads[work.key], _holders[work.key] = work, self
            added.append(work)
        if files[room:]:
            advice = "Remove some, or use `sgg-lens graph` for a whole folder."
            self.refusals.append(
                InputError(
                    f"The app holds {MOST_UPLOADS} photos, so {len(files[room:])} were left out. {advice}"
                )
            )
        return added

    def remove(self, key: str) -> str | None:
        """Returns the key of the upload that takes its place."""
        keys = list(self.uploads)
        place = keys.index(key) if self.uploads.pop(key, None) else 0
        return list(self.uploads)[min(place, len(self.uploads) - 1)] if self.uploads else None


_holders: WeakValueDictionary[str, Album] = WeakValueDictionary()  # by the key of each upload


def of_this_tab(linked: str | None = None) -> Album:
    """After a reload or in a second tab, the owner's address leads back to the album. A visitor's does not."""
    if "album" not in st.session_state:
        st.session_state["album"] = (is_owner() and _holders.get(linked or "")) or Album()
    return st.session_state["album"]


def _work_on(analysis: PhotoAnalysis) -> EditedPhoto:
    return EditedPhoto(analysis, EditedBoxes(analysis.photo.size))


@cache  # all visitors share the detector's look at a sample
def _sample(name: str) -> PhotoAnalysis:
    return PhotoAnalysis(read_photo(SAMPLES[name], name))
