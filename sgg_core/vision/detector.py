"""The detector by name. It is loaded only when something asked of it is not stored yet."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sgg_core.vision.checkpoint import fetched, load_network, local_folder
from sgg_core.vision.proposals import Proposals
from sgg_core.workspace import cache, folders

if TYPE_CHECKING:
    from sgg_core.vision.owl import Owl

DEFAULT_DETECTOR = "google/owlvit-base-patch32"
BARE = "{}"

_loading = threading.Lock()  # visitors who arrive together share one copy


@dataclass(frozen=True, eq=False)
class Queries:
    embeddings: np.ndarray  # (classes, D) float32, of unit length


@dataclass(frozen=True)
class Detector:
    """An OWL-ViT or OWLv2 checkpoint: a name on Hugging Face, or a folder."""

    name: str = field(default_factory=lambda: os.environ.get("SGG_LENS_DETECTOR") or DEFAULT_DETECTOR)

    @property
    def key(self) -> tuple[object, ...]:
        folder = folders.expanded(self.name)
        if not folder.is_dir():
            return self.name, fetched(self.name).name
        return tuple(cache.stamp(path) for path in sorted(folder.iterdir()) if path.exists())

    @property
    def is_here(self) -> bool:
        """Whether it needs no download."""
        return local_folder(self.name) is not None

    @property
    def network(self) -> "Owl":
        with _loading:
            return _network(self.name, self.key)

    def queries(self, names: tuple[str, ...], prompt: str = BARE) -> np.ndarray:
        """What the detector looks for when asked for each name. On datasets, bare names do best."""

        def build(_: Path) -> Queries:
            return Queries(self.network.embed([prompt.format(name.replace("_", " ")) for name in names]))

        return cache.cached(Queries, (self.key, names, prompt), build).embeddings

    @property
    def signature(self) -> np.ndarray:
        """One word's embedding, which tells checkpoints apart whatever they are called and wherever they lie."""
        return self.queries(("object",))[0]

    def stored(self, path: Path, annotated: Sequence[float]) -> Proposals:
        """The proposals for a dataset's photo, kept one photo at a time so that a pass resumes."""

        def build(_: Path) -> Proposals:
            from sgg_core.vision.photo import read_photo

            return self.network.propose(read_photo(path, annotated=annotated).picture)

        return cache.cached(Proposals, (self.key, cache.stamp(path), annotated), build)


@lru_cache(maxsize=1)
def _network(name: str, _key: tuple[object, ...]) -> "Owl":
    return load_network(name)
