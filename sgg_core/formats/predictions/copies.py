"""Where scores go when they must be rewritten: a file's into the cache, so that they may exceed memory."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sgg_core.data.scores import Scores
from sgg_core.workspace import cache, records


@dataclass
class Copies:
    key: tuple[object, ...] = ()  # the file, and then what changes with it; empty for scores in memory
    owners: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # the rewritings so far

    def keep(self, build: Callable[[Path | None], Scores], *inputs: object) -> Scores:
        """The result of one more rewriting, which depends on the earlier ones and on `inputs`."""
        if not self.key:
            return build(None)
        parts = (part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode() for part in inputs)
        self.steps += (hashlib.sha256(b"|".join(parts)).hexdigest(),)
        key, source = (self.key, self.steps), (self.key[0], self.steps)
        return cache.cached(
            Scores, key, build, source, owners=self.owners, made_by="sgg_core.catalog.members"
        )


def zeros(folder: Path | None, name: str, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    return records.allocate(folder, name, shape, dtype) if folder else np.zeros(shape, dtype)
