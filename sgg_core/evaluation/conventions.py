"""Ways of counting in which other projects differ from Scene-Graph-Benchmark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from sgg_core.errors import InputError
from sgg_core.evaluation.groups import GROUPS

CHOICES = {"duplicates": ("counted", "dropped"), "mean_recall": ("by-image", "pooled")}  # the default first


@dataclass(frozen=True)
class Conventions:
    duplicates: str = "counted"
    mean_recall: str = "by-image"
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name and predicates

    @staticmethod
    def of(
        duplicates: str = "counted",
        mean_recall: str = "by-image",
        groups: Mapping[str, Iterable[str]] | None = None,
    ) -> "Conventions":
        for (name, choices), value in zip(CHOICES.items(), (duplicates, mean_recall)):
            if value not in choices:
                raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
        listed = tuple((name, tuple(members)) for name, members in (groups or {}).items())
        for name, members in listed:
            if not members or "@" in name or name.startswith("ng-") or name in ("", "ng", "fair", "present"):
                raise InputError(
                    f"The group {name!r} needs at least one predicate, and a name that no metric has."
                )
        return Conventions(duplicates, mean_recall, listed)

    @property
    def are_the_benchmarks(self) -> bool:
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

    def sentences(self) -> list[str]:
        names = [name for name, _ in self.groups]
        sentences = {
            "A true triplet that is listed more than once counts once.": self.duplicates == "dropped",
            "Each predicate's recall is pooled over images.": self.mean_recall == "pooled",
            f"Your groups of predicates are {', '.join(names)}.": names,
            "They replace the groups of the same names by training count.": set(names) & set(GROUPS),
        }
        return [sentence for sentence, holds in sentences.items() if holds]


BENCHMARK = Conventions()
