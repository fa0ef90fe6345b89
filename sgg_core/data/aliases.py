"""What the user says that a model's names mean."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Kind = Literal["object", "predicate"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Alias:
    kind: Kind
    name: str  # as the predictions have it
    means: str  # as the dataset has it
    inverse: bool = False  # subject and object change places, as in "worn by" for "wearing"
    use: bool = True

    # For whoever checks it
    count: int | None = field(default=None, compare=False, repr=False)  # how often the predictions have it
    basis: str = field(default="", compare=False, repr=False)
    place: str = field(default="", compare=False, repr=False)  # in its file, such as "line 5"


@dataclass(frozen=True)
class Aliases:
    source: str  # the name of their file, for results to give
    lines: tuple[Alias, ...]


@dataclass(frozen=True)
class Aliased:
    """What some aliases did to some predictions."""

    source: str
    names: int  # the distinct ones that they changed
