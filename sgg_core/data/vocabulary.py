"""The names of object classes and predicates."""

from dataclasses import dataclass, field

import numpy as np

from sgg_core.errors import InputError


@dataclass(frozen=True)
class Vocabulary:
    """Labels index these from 0. Background is in neither."""

    objects: tuple[str, ...]
    predicates: tuple[str, ...]
    # The object classes' ids in a COCO file, which SGG-Benchmark uses as its labels.
    category_ids: tuple[int, ...] = field(default=(), compare=False, repr=False)

    def triplet_codes(self, subjects: np.ndarray, predicates: np.ndarray, objects: np.ndarray) -> np.ndarray:
        """One integer for each (subject class, predicate, object class)."""
        return np.ravel_multi_index((subjects, predicates, objects), self._triplet_shape)

    def triplet_classes(self, codes: np.ndarray) -> tuple[np.ndarray, ...]:
        """The subject classes, predicates and object classes that `triplet_codes` made into codes."""
        return np.unravel_index(codes, self._triplet_shape)

    @property
    def _triplet_shape(self) -> tuple[int, int, int]:
        return len(self.objects), len(self.predicates), len(self.objects)

    def mismatch(self, known: "Vocabulary") -> str | None:
        """Why a model that knows `known` cannot score scenes of this vocabulary, if it cannot."""
        for names, problem in [
            (set(self.objects) - set(known.objects), "object classes are unknown to it"),
            (set(self.predicates) - set(known.predicates), "predicates are unknown to it"),
            (set(known.predicates) - set(self.predicates), "of its predicates are not in the data"),
        ]:
            if names:
                return f"{len(names)} {problem} (such as {', '.join(map(repr, sorted(names)[:3]))})"
        return None

    def positions_in(self, known: "Vocabulary") -> tuple[np.ndarray, np.ndarray]:
        """The label that each of these object classes, and each predicate, has in `known`."""
        if problem := self.mismatch(known):
            raise InputError(f"The vocabularies differ: {problem}.")
        return _positions(self.objects, known.objects), _positions(self.predicates, known.predicates)


def _positions(names: tuple[str, ...], known: tuple[str, ...]) -> np.ndarray:
    label = {name: position for position, name in enumerate(known)}
    return np.array([label[name] for name in names], np.int32)
