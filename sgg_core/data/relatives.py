"""Which predicates mean the same, and which say less than another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Relatives:
    source: str  # for results to give, such as the name of their file
    synonyms: tuple[tuple[str, ...], ...]  # groups
    vaguer: tuple[tuple[str, str], ...]  # a predicate, and a vaguer word for it
