"""One photo, what the detector and the check see in it, and its graphs. None of it is ever stored."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from sgg_core import limits
from sgg_core.data.boxes import OVERHANG
from sgg_core.data.model_inputs import ModelInputs, Pixels
from sgg_core.data.objects import Objects
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.errors import InputError
from sgg_core.graphs.describer import Describer
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.graph import Node, SceneGraph, nodes_of
from sgg_core.graphs.summary import SUMMARY, Wanted, summarise
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import TextEncoder, knowing, needs_text_encoder
from sgg_core.runs.spec import RunSpec
from sgg_core.support import progress
from sgg_core.support.lazy import cached_property
from sgg_core.vision import boxes, checking
from sgg_core.vision.checking import Checker, Finding, needs_look
from sgg_core.vision.detections import ScoredProposals, class_weights
from sgg_core.vision.detector import BARE, Detector
from sgg_core.vision.names import everyday_names
from sgg_core.vision.photo import Photo
from sgg_core.vision.pretrained import NoModel
from sgg_core.vision.proposals import Proposals
from sgg_core.vision.things import PHRASE, THRESHOLD, distinct_things, name_weights


@dataclass(eq=False)
class Sight:
    photo: Photo
    detector: Detector = field(default_factory=Detector)
    checker: Checker = field(default_factory=Checker)
    check_problem: NoModel | None = None  # why nothing can be checked. Clear it to try again
    _findings: dict[Node, Finding] = field(default_factory=dict)
    _checking: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def proposals(self) -> Proposals:
        return self.detector.network.propose([self.photo.picture])[0]

    def objects(self, threshold: float = THRESHOLD, names: Sequence[str] | None = None) -> tuple[Node, ...]:
        """Under these names, or else the everyday ones."""
        sought = tuple(names or everyday_names())
        patches, labels, scores = distinct_things(
            self._reading(names), self._reading(names, PHRASE), sought, threshold
        )
        xyxy = boxes.in_pixels(self.proposals.xyxy[patches], self.photo.size)
        found = Objects(np.array([0, len(xyxy)]), xyxy, labels, scores)
        return nodes_of(found, Vocabulary(sought, ()))

    def name_of(self, box: Sequence[float], names: Sequence[str] | None = None) -> str:
        """The detector's guess for a box that a user drew, from any corner to the opposite one."""
        xyxy = np.sort(np.reshape(box, (2, 2)), axis=0).reshape(1, 4)
        scores = self._reading(names).classify(self._fractions(xyxy))
        return (names or everyday_names())[int(scores.argmax())]

    def is_checked(self, nodes: Sequence[Node]) -> bool:
        return not self._unchecked(nodes)

    def check(self, nodes: Sequence[Node]) -> None:
        """Look at the boxes that were not looked at yet. Without the model for it, set `check_problem`."""
        with self._checking:
            waiting = [] if self.check_problem else self._unchecked(nodes)
            try:
                for node in progress.track(waiting, "Checking the picture"):
                    look = self.checker.look(self.photo.picture, self._fractions(node.box))
                    self._findings[node] = self.checker.finding(look, node.label, node.score)
            except NoModel as problem:
                self.check_problem = problem

    def needs_download(self, spec: RunSpec, nodes: Sequence[Node]) -> bool:
        """Whether relating these objects, unchecked, would fetch a model."""
        card = Describer.of(spec, UNADJUSTED).card
        encodes = needs_text_encoder(card, {node.label for node in nodes})
        return (encodes and not TextEncoder().is_here) or (card.pixels and not self.detector.is_here)

    def compare(
        self,
        spec: RunSpec,
        setting: Setting,
        nodes: Sequence[Node],
        wanted: Wanted = SUMMARY,
        check: bool = True,
    ) -> Drawing:
        """Beside the unadjusted graph of `spec.baseline`, unless that is what was asked for."""
        nodes = tuple(replace(node, box=tuple(node.box)) for node in nodes)  # type: ignore[arg-type]
        chosen, baseline = Describer.of(spec, setting), Describer.of(spec.baseline, UNADJUSTED)
        limits.OBJECTS.check(len(nodes), self.photo.name, "Give fewer.")
        for node in nodes:
            self._validate(node)
        if check:
            self.check(nodes)
        checked = check and self.is_checked(nodes)
        unchecked = not checked and bool(self._to_check(nodes))
        remark = " · not checked in the picture" * unchecked

        before = self._graph(baseline, nodes, wanted, checked)
        panels = [Panel("Scene graph", before, chosen.caption + remark)]
        if (chosen.run, chosen.setting) != (baseline.run, baseline.setting):
            after = self._graph(chosen, nodes, wanted, checked).marked_against(before)
            panels = [
                Panel("Before", before, baseline.caption + remark),
                Panel("After", after, chosen.caption + remark),
            ]
        return Drawing(tuple(panels), self.photo.picture, unchecked=unchecked)

    def _graph(
        self, describer: Describer, nodes: tuple[Node, ...], wanted: Wanted, checked: bool
    ) -> SceneGraph:
        if len(nodes) < 2:
            return SceneGraph(*self.photo.size, nodes)
        card = knowing(describer.card, [node.label for node in nodes])
        beliefs, adjusted = describer.score(card, self._inputs(card, nodes), self.photo.name)
        predicates, allowed = card.vocabulary.predicates, np.ones(adjusted.shape, bool)
        if checked:
            findings = [self._findings.get(node, Finding()) for node in nodes]
            allowed = checking.allowed(
                findings, self._fractions(beliefs.objects.xyxy), beliefs.pairs.ends, predicates
            )
        edges = summarise(beliefs, adjusted, allowed, nodes, predicates, wanted)
        return SceneGraph(*self.photo.size, nodes, edges)

    def _fractions(self, xyxy: ArrayLike) -> np.ndarray:
        return boxes.fractions(np.asarray(xyxy), self.photo.size)

    def _to_check(self, nodes: Sequence[Node]) -> list[Node]:
        return [node for node in nodes if needs_look(node.label, node.score) and len(nodes) > 1]

    def _unchecked(self, nodes: Sequence[Node]) -> list[Node]:
        return [node for node in self._to_check(nodes) if node not in self._findings]

    def _reading(self, names: Sequence[str] | None, prompt: str = BARE) -> ScoredProposals:
        sought = tuple(names or everyday_names())
        weights = np.ones(len(sought), np.float32) if names else name_weights(sought)
        return ScoredProposals(self.proposals, self.detector.queries(sought, prompt), weights)

    def _inputs(self, card: ModelCard, nodes: tuple[Node, ...]) -> ModelInputs:
        """The labels stand as given, since the user may have chosen them."""
        names, pixels = card.vocabulary.objects, None
        labels = np.array([names.index(node.label) for node in nodes], np.int32)
        xyxy = np.array([node.box for node in nodes], np.float32)
        objects = Objects(np.array([0, len(nodes)]), xyxy, labels, np.ones(len(nodes), np.float32))
        if card.pixels:  # read under the names that it was trained with
            own = card.shape.classes
            reading = ScoredProposals(
                self.proposals, self.detector.queries(names[:own]), class_weights(card.object_counts[:own])
            )
            pixels = Pixels(*reading.pixels(self._fractions(xyxy)), self.detector.signature)
        return ModelInputs("predcls", np.array([self.photo.size], np.float32), objects, None, pixels)

    def _validate(self, node: Node) -> None:
        (x1, y1, x2, y2), (width, height) = node.box, self.photo.size
        if not node.label.strip():
            raise InputError(f"The object at {node.box} has no name. Give it one.")
        limits.NAME_LENGTH.check(len(node.label), f"An object of {self.photo.name}", "Shorten its name.")
        if not (np.isfinite(node.box).all() and x1 <= x2 and y1 <= y2):
            raise InputError(f"The box of {node.label!r} must be x1, y1, x2, y2, not {node.box}.")
        beyond = max(-x1 / width, -y1 / height, x2 / width - 1, y2 / height - 1)
        if beyond > OVERHANG or x1 > width or y1 > height or min(x2, y2) < 0:
            raise InputError(
                f"The box of {node.label!r} reaches outside {self.photo.name} ({width} × {height}). "
                "Give it in the photo's pixels."
            )
        if not 0 <= node.score <= 1:
            raise InputError(f"The score of {node.label!r} must be from 0 to 1, not {node.score}.")
