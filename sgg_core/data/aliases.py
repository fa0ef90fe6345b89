"""What the user says that a model's names mean."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Alias:
    kind: Literal["object", "predicate"]
    said: str
    meant: str
    inverse: bool = False  # subject and object change places, as in "worn by" for "wearing"


@dataclass(frozen=True)
class Aliases:
    source: str  # the name of their file, for results to give
    lines: tuple[Alias, ...]
