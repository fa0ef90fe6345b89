"""The user's choices of how to count. The defaults are Scene-Graph-Benchmark's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from sgg_core.errors import InputError

CHOICES = {"duplicates": ("counted", "dropped"), "mean_recall": ("by-image", "pooled")}  # the default first


@dataclass(frozen=True)
class Protocol:
    """How true triplets are counted. `Protocol.of` takes the values that `open_run` does, or raises `InputError`.

    >>> Protocol.of(duplicates="dropped").is_the_benchmarks
    False
    """

    duplicates: str = "counted"
    mean_recall: str = "by-image"
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name and predicates
    subset: bool = False  # an image that a file leaves out is not scored, where otherwise it scores 0

    @staticmethod
    def of(
        duplicates: str = "counted",
        mean_recall: str = "by-image",
        groups: Mapping[str, Iterable[str]] | None = None,
        subset: bool = False,
    ) -> "Protocol":
        for (name, choices), value in zip(CHOICES.items(), (duplicates, mean_recall)):
            if value not in choices:
                raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
        listed = tuple((name, tuple(members)) for name, members in (groups or {}).items())
        for name, members in listed:
            if not members or "@" in name or name.startswith("ng-") or name in ("", "ng", "fair", "present"):
                raise InputError(
                    f"The group {name!r} needs at least one predicate, and a name that no metric has."
                )
        return Protocol(duplicates, mean_recall, listed, subset)

    @property
    def is_the_benchmarks(self) -> bool:
        return (self.duplicates, self.mean_recall) == ("counted", "by-image")

    def group_labels(self, predicates: tuple[str, ...]) -> dict[str, np.ndarray]:
        """Each group's predicates, whose names may be in any case."""
        label = {name.casefold(): n for n, name in enumerate(predicates)}
        label |= {name: n for n, name in enumerate(predicates)}

        def find(name: str, group: str) -> int:
            if (found := label.get(name, label.get(name.casefold()))) is None:
                nearest = ", ".join(map(repr, get_close_matches(name, predicates, cutoff=0)))
                raise InputError(
                    f"The group {group!r} lists {name!r}, which is no predicate here. Try {nearest}."
                )
            return found

        return {group: np.unique([find(name, group) for name in members]) for group, members in self.groups}


BENCHMARK = Protocol()
