"""A trained model on object names that it never saw. Each is a weighted sum of the names that it knows."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_core.models.card import ModelCard
from sgg_core.models.recipe import TEXT_ENCODER
from sgg_core.vision.detector import unit
from sgg_core.vision.names import plain, stand_ins
from sgg_core.vision.pretrained import PretrainedModel

if TYPE_CHECKING:
    from sgg_core.vision.networks import Sentences  # noqa: F401

RIDGE, GAIN = 0.5, 1.4  # chosen on the slice's validation split, with classes kept out of training


class TextEncoder(PretrainedModel["Sentences"]):
    role, wanted = "text encoder for new object names", "a sentence encoder such as all-MiniLM-L6-v2"
    variable, default = "SGG_LENS_TEXT_ENCODER", TEXT_ENCODER
    loader = "sgg_core.vision.networks.Sentences"


@dataclass(frozen=True, eq=False, kw_only=True)
class WidenedCard(ModelCard):
    """Its object names are those of `trained`, and then the new ones. It is never stored."""

    trained: ModelCard

    @property
    def new_names(self) -> tuple[str, ...]:
        return self.vocabulary.objects[len(self.trained.vocabulary.objects) :]

    @property
    def note(self) -> str:
        return (
            f"{len(self.new_names):,} object names (such as {', '.join(map(repr, self.new_names[:3]))}) are new to "
            "the model, which reads each as a mixture of the names that it knows. A model trained on them does better."
        )

    def mixtures(self) -> np.ndarray:
        """(new names, known names); each row sums to 1."""
        known = self.trained.vocabulary.objects
        rows = np.array([_listed_mixture(name, known) for name in self.new_names])
        if unlisted := [row for row, mixture in enumerate(rows) if not mixture.any()]:
            rows[unlisted] = by_meaning([self.new_names[row] for row in unlisted], known)
        return rows


def knowing(card: ModelCard, names: Iterable[str]) -> ModelCard:
    """The card itself if it knows all these object names, and otherwise one that does."""
    known = card.vocabulary
    if not (new := tuple(sorted(set(names) - set(known.objects)))):
        return card
    vocabulary = replace(known, objects=known.objects + new)
    changed: dict[str, Any] = {
        "key": repr((card.key, new, TextEncoder().key)),
        "vocabulary": vocabulary,
        "object_counts": np.pad(card.object_counts, (0, len(new))),
        "seen_triplets": vocabulary.triplet_codes(*known.triplet_classes(card.seen_triplets)),
    }
    return WidenedCard(
        **{field.name: getattr(card, field.name) for field in fields(card)} | changed, trained=card
    )


def for_dataset(card: ModelCard, names: Iterable[str]) -> ModelCard:
    """A model that was trained on a detector's labels chooses among its own, so it takes no others."""
    return knowing(card, names) if card.mode == "predcls" else card


def needs_text_encoder(card: ModelCard, names: Iterable[str]) -> bool:
    return not all(_listed_mixture(name, card.vocabulary.objects).any() for name in names)


def by_meaning(names: Iterable[str], known: tuple[str, ...]) -> np.ndarray:
    """The weights with which ridge regression on the known names' text embeddings predicts each name."""
    encoder = TextEncoder()
    anchors, asked = (
        encoder.embeddings(tuple(map(plain, known))),
        encoder.network.embed(list(map(plain, names))),
    )
    anchors, asked = unit(anchors - anchors.mean(axis=0)), unit(asked - anchors.mean(axis=0))
    weights = GAIN * np.linalg.solve(anchors @ anchors.T + RIDGE * np.eye(len(known)), anchors @ asked.T).T
    return weights + (1 - weights.sum(axis=1, keepdims=True)) / len(known)


def _listed_mixture(name: str, known: tuple[str, ...]) -> np.ndarray:
    """The same name in another spelling, or else its stand-ins among the everyday names, or else zeros."""
    spellings = [plain(each) for each in known]
    wanted = [plain(name)] if plain(name) in spellings else stand_ins(name)
    chosen = np.isin(spellings, wanted)
    return chosen / max(chosen.sum(), 1)
