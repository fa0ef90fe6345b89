"""From a photo to its scene graph before and after debiasing, with no dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.model_inputs import ModelInputs, Pixels
from sgg_core.data.objects import Objects
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.files import read_objects
from sgg_core.graphs.graph import Node, SceneGraph, nodes_of
from sgg_core.graphs.summary import MOST_RELATIONS, RELATIONS, summarise
from sgg_core.models.card import ModelCard
from sgg_core.models.store import find_model, model_alphas
from sgg_core.support.lazy import cached_property
from sgg_core.vision import boxes
from sgg_core.vision.detector import BARE, Detector
from sgg_core.vision.photo import Photo, read_photo
from sgg_core.vision.proposals import Proposals
from sgg_core.vision.reading import Reading, class_weights
from sgg_core.vision.things import PHRASE, THRESHOLD, distinct_things
from sgg_core.workspace.folders import expanded

OVERHANG = 0.25  # of the photo's side. A given box that reaches further past its edge is for another size


@dataclass(frozen=True, eq=False)
class Sight:
    """A photo and the detector's one look at it. Neither is ever stored."""

    photo: Photo
    detector: Detector = field(default_factory=Detector)

    @cached_property
    def proposals(self) -> Proposals:
        return self.detector.network.propose([self.photo.picture])[0]

    def objects(self, card: ModelCard, threshold: float = THRESHOLD) -> tuple[Node, ...]:
        """Under the names that the model knows."""
        patches, labels, scores = distinct_things(self._reading(card), self._reading(card, PHRASE), threshold)
        xyxy = boxes.in_pixels(self.proposals.xyxy[patches], self.photo.size)
        return nodes_of(Objects(np.array([0, len(xyxy)]), xyxy, labels, scores), card.vocabulary)

    def name_of(self, card: ModelCard, box: Sequence[float]) -> str:
        """The detector's guess for a box that a user drew, from any corner to the opposite one."""
        xyxy = np.sort(np.reshape(box, (2, 2)), axis=0).reshape(1, 4)
        scores = self._reading(card).classify(boxes.fractions(xyxy, self.photo.size))
        return card.vocabulary.objects[scores.argmax()]

    def graph(self, card: ModelCard, setting: Setting, nodes: Sequence[Node], relations: int) -> SceneGraph:
        """Adjusted with what the model carries from its own training data."""
        from sgg_core.models.inference import predict

        nodes, adjustment = tuple(nodes), setting.fit(card.evidence)
        inputs = self._inputs(card, nodes)
        if len(nodes) < 2:
            return SceneGraph(*self.photo.size, nodes)
        scores = predict(card, inputs, setting.readout)
        edges = summarise(scores, adjustment, nodes, card.vocabulary.predicates, relations)
        return SceneGraph(*self.photo.size, nodes, edges)

    def compare(self, card: ModelCard, setting: Setting, nodes: Sequence[Node], relations: int) -> Drawing:
        """Beside the unadjusted graph of the family's α 0, unless that is what was asked for."""
        baseline = find_model(card.name, 0) if 0 in model_alphas(card.name) else card
        before = self.graph(baseline, UNADJUSTED, nodes, relations)
        if (card.key, setting) == (baseline.key, UNADJUSTED):
            return Drawing((Panel("Scene graph", before, _caption(card, setting)),), self.photo.picture)
        after = self.graph(card, setting, nodes, relations).marked_against(before)
        panels = (
            Panel("Before", before, _caption(baseline, UNADJUSTED)),
            Panel("After", after, _caption(card, setting)),
        )
        return Drawing(panels, self.photo.picture)

    def _reading(self, card: ModelCard, prompt: str = BARE) -> Reading:
        queries = self.detector.queries(card.vocabulary.objects, prompt)
        return Reading(self.proposals, queries, class_weights(card.object_counts))

    def _check(self, node: Node) -> None:
        (x1, y1, x2, y2), (width, height) = node.box, self.photo.size
        if not (np.isfinite(node.box).all() and x1 <= x2 and y1 <= y2):
            raise InputError(f"The box of {node.label!r} must be x1, y1, x2, y2, not {node.box}.")
        beyond = max(-x1 / width, -y1 / height, x2 / width - 1, y2 / height - 1)
        if beyond > OVERHANG or x1 > width or y1 > height or min(x2, y2) < 0:
            raise InputError(
                f"The box of {node.label!r} reaches outside {self.photo.name} ({width} × {height})."
            )
        if not 0 <= node.score <= 1:
            raise InputError(f"The score of {node.label!r} must be from 0 to 1, not {node.score}.")

    def _inputs(self, card: ModelCard, nodes: tuple[Node, ...]) -> ModelInputs:
        """The labels stand as given, since the user may have chosen them."""
        names = card.vocabulary.objects
        limits.OBJECTS.check(len(nodes), self.photo.name)
        for node in nodes:
            if node.label not in names:
                raise InputError(f"The model {card.name} knows no object named {node.label!r}.")
            self._check(node)
        labels = np.array([names.index(node.label) for node in nodes], np.int32)
        xyxy = np.array([node.box for node in nodes], np.float32).reshape(-1, 4)
        objects = Objects(np.array([0, len(nodes)]), xyxy, labels, np.ones(len(nodes), np.float32))
        pixels = None
        if card.pixels:
            pixels = Pixels(
                *self._reading(card).pixels(boxes.fractions(xyxy, self.photo.size)), self.detector.signature
            )
        return ModelInputs("predcls", np.array([self.photo.size], np.float32), objects, None, pixels)


def graph_photo(
    photo: str | Path | bytes,
    method: str | Setting = "none",
    *,
    model: str | None = None,
    alpha: int | None = None,
    threshold: float = THRESHOLD,
    relations: int = RELATIONS,
    objects: str | Path | Sequence[Node] | None = None,
    detector: str | Path | None = None,
    **parameters: Any,
) -> Drawing:
    """A photo's scene graph, from its path or content. With `objects`, or their JSON file, none are detected."""
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")
    if relations not in range(1, MOST_RELATIONS + 1):
        raise InputError(f"relations must be a whole number from 1 to {MOST_RELATIONS}, not {relations}.")
    card = find_model(model, alpha)
    setting = (
        Setting.of(method, **parameters) if isinstance(method, str) else method.with_values(**parameters)
    )
    sight = Sight(read_photo(photo), Detector(str(detector)) if detector else Detector())
    if isinstance(objects, str | Path):
        objects = read_objects(expanded(objects), sight.photo.size)
    nodes = sight.objects(card, threshold) if objects is None else objects
    return sight.compare(card, setting, nodes, relations)


def _caption(card: ModelCard, setting: Setting) -> str:
    return f"α {card.alpha} · {setting.label}" + " · trained on simulated scenes" * card.simulated
