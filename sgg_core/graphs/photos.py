"""From a photo to its scene graph before and after debiasing. Nothing of the photo is ever stored."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sgg_core import limits
from sgg_core.adjustment import adjustment_of
from sgg_core.catalog.datasets import is_name
from sgg_core.data.boxes import OVERHANG
from sgg_core.data.model_inputs import ModelInputs, Pixels
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.provenance import Adjusted, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.setting import UNADJUSTED, MethodLike, Setting
from sgg_core.errors import InputError, option
from sgg_core.graphs.drawing import Drawing, panels_of
from sgg_core.graphs.files import read_objects
from sgg_core.graphs.graph import Node, SceneGraph, nodes_of
from sgg_core.graphs.summary import RELATIONS, GraphOptions, check_threshold, summarise
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import TextEncoder, WidenedCard, knowing, needs_text_encoder
from sgg_core.runs.alphas import alpha_label
from sgg_core.runs.fitting import fitting_for, needs_scores_to_fit
from sgg_core.runs.images import Images
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support import progress
from sgg_core.support.lazy import cached_property
from sgg_core.vision import boxes, checking
from sgg_core.vision.checking import Checker, Finding, needs_look
from sgg_core.vision.detections import ScoredProposals, class_weights
from sgg_core.vision.detector import BARE, Detector, Proposals
from sgg_core.vision.names import Names, everyday_names, file_of, is_vg150, read_names
from sgg_core.vision.photo import Photo, read_photo
from sgg_core.vision.pretrained import NoModel
from sgg_core.vision.things import PHRASE, THRESHOLD, distinct_things, name_weights
from sgg_core.workspace.folders import expanded

logger = logging.getLogger(__name__)


def graph_photo(
    photo: str | Path | bytes,
    method: MethodLike = "none",
    *,
    data: str | Path | None = None,
    model: str | None = None,
    alpha: int | None = None,
    populations: str | None = None,
    threshold: float = THRESHOLD,
    relations: int = RELATIONS,
    objects: str | Path | Sequence[Node] | None = None,
    detector: str | Path | None = None,
    names: Names | None = None,
    predicates: Names | None = None,
    all_parts: bool = False,
    fill: bool = False,
    check: bool = True,
    **parameters: Any,
) -> Drawing:
    """The scene graph of a `photo`, given by path or content. With a method or an α, before and after them.

    `method` and its `parameters`, `model`, `alpha` and `populations` are as for a run, and `data` is a dataset to
    fit the method on. The `detector` searches for `names`, and keeps what scores at least `threshold` times the
    surest object. With `objects`, or their JSON file, nothing is detected. At most `relations` are drawn, with
    only the given `predicates`; `all_parts` adds those of parts and clothes, and `fill` goes on to unlikely
    pairs. `check` has a second model look at postures and doubtful objects.

    Raises `InputError` for an unreadable photo, an object or option that does not fit, or a missing detector.

    >>> from sgg_assets import ASSETS
    >>> objects = [Node("cup", (170, 20, 410, 300)), Node("table", (0, 0, 599, 399))]
    >>> drawing = graph_photo(ASSETS / "samples" / "coffee.jpg", objects=objects, check=False)
    >>> [(edge.subject, edge.predicate, edge.object) for edge in drawing.graph.edges]
    [(0, 'on', 1)]
    """
    check_threshold(threshold)
    if names is not None and objects is not None:
        raise InputError("With given objects nothing is searched for. Give names or objects, not both.")
    spec = RunSpec(None if data is None else str(data), model, alpha=alpha, populations=populations)
    setting = Setting.of(method, **parameters)
    options = GraphOptions(relations, None if predicates is None else read_names(predicates), all_parts, fill)
    fitted = PhotoModel.of(spec, setting)
    sought = fitted.own_names if names is None else read_names(names)
    options.sayable(fitted.card.vocabulary.predicates)  # refuse before anything is fetched
    paths = [expanded(given) for given in (photo, objects) if isinstance(given, str | Path)]
    sources = (*paths, *spec.files(), *filter(None, map(file_of, (names, predicates))))

    analysis = PhotoAnalysis(read_photo(photo), Detector(str(detector or "")))
    if isinstance(objects, str | Path):
        objects = read_objects(expanded(objects), analysis.photo.size)
    nodes = analysis.objects(threshold, sought) if objects is None else objects
    drawing = analysis.compare(spec, setting, nodes, options, check)
    if analysis.check_problem:
        logger.warning("The graph is not checked in the picture. %s", analysis.check_problem)
    return replace(drawing, sources=sources)


@dataclass(frozen=True, eq=False)
class PhotoModel:
    """A model with its α and method, fitted and ready to score photos."""

    run: Run
    setting: Setting

    @staticmethod
    def of(spec: RunSpec, setting: Setting) -> "PhotoModel":
        """Without a dataset, a method is fitted on what the model carries from its training, if that is enough."""
        run = spec.open() if spec.data else spec.open_without_dataset()
        if reason := run.why_not(setting):
            raise InputError(reason)
        if needs_scores_to_fit(run, setting) and not spec.data:
            assert run.card is not None
            with suppress(InputError):  # the default dataset may not fit the model
                run = replace(spec, data=run.card.dataset if is_name(run.card.dataset) else None).open()
        if needs_scores_to_fit(run, setting) and not run.fitting_images:
            raise InputError(
                f"{setting.title} must be fitted on annotated images for {run.label}. Name a dataset that has a "
                f"training split ({option('data')}), or choose another method."
            )
        return PhotoModel(run, setting)

    @property
    def card(self) -> ModelCard:
        """As it was trained."""
        card = self.run.card
        assert card is not None
        return card.trained if isinstance(card, WidenedCard) else card

    @cached_property
    def adjusted(self) -> Adjusted:
        return fitting_for(self.run, self.setting).record(self.setting)

    @property
    def caption(self) -> str:
        run = self.run
        parts = [
            *filter(None, [alpha_label(run.alpha, run.alpha_source, run.population_kind)]),
            self.setting.label,
        ]
        if self.card.simulated:
            return " · ".join([*parts, "trained on simulated scenes"])
        return " · ".join(parts + ["fitted on simulated scenes"] * self.adjusted.simulated)

    @property
    def own_names(self) -> tuple[str, ...] | None:
        """What to search a photo for in place of the everyday names: a model's own, unless they are VG150's."""
        names = self.card.vocabulary.objects
        return None if all(map(is_vg150, names)) else names

    def score(self, card: ModelCard, inputs: ModelInputs, photo: str) -> tuple[Scores, np.ndarray]:
        """The model's own probabilities, and its scores after α and the method. `card` knows the photo's names."""
        image = _Photo(card, inputs, photo)
        evaluation = self.run.on_others("photo", image).evaluate(self.setting)
        adjusted = adjustment_of(evaluation.fitted, 0).apply(evaluation.trial.scores.foreground)
        return image.trial("softmax").scores, adjusted


@dataclass(frozen=True, eq=False)
class _Photo(Images):
    """A photo as one more image of a run, with no true triplet."""

    card: ModelCard
    inputs: ModelInputs
    file_name: str

    @cached_property
    def scenes(self) -> Scenes:
        names, none = np.array([self.file_name]), Pairs(np.zeros(2, np.int64), np.empty((0, 2), np.int32))
        return Scenes(
            self.card.vocabulary, names, names, self.inputs.sizes, self.inputs.objects, none, none.ends[:, 0]
        )

    @property
    def provenance(self) -> Provenance:
        return Provenance(model=self.card.name, mode=self.inputs.mode)

    def scores(self, readout: Readout) -> Scores:
        from sgg_core.models.inference import predict

        return predict(self.card, self.inputs, readout)


@dataclass(eq=False)
class PhotoAnalysis:
    """What the detector and the check see in one photo. Each looks once, however many graphs are drawn."""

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
        card = PhotoModel.of(spec, UNADJUSTED).card
        encodes = needs_text_encoder(card, {node.label for node in nodes})
        return (encodes and not TextEncoder().is_here) or (card.pixels and not self.detector.is_here)

    def compare(
        self,
        spec: RunSpec,
        setting: Setting,
        nodes: Sequence[Node],
        options: GraphOptions | None = None,
        check: bool = True,
    ) -> Drawing:
        """Beside the unadjusted graph of `spec.baseline`, unless that is what was asked for."""
        nodes = tuple(replace(node, box=tuple(node.box)) for node in nodes)  # type: ignore[arg-type]
        chosen, baseline = PhotoModel.of(spec, setting), PhotoModel.of(spec.baseline, UNADJUSTED)
        limits.OBJECTS.check(len(nodes), self.photo.name, "Give fewer.")
        for node in nodes:
            self._validate(node)
        if check:
            self.check(nodes)
        checked = check and self.is_checked(nodes)
        unchecked = not checked and bool(self._to_check(nodes))

        is_baseline = (chosen.run, chosen.setting) == (baseline.run, baseline.setting)
        models = [chosen] if is_baseline else [baseline, chosen]
        graphs = [self._graph(model, nodes, options or GraphOptions(), checked) for model in models]
        subtitles = [model.caption + " · not checked in the picture" * unchecked for model in models]
        return Drawing(panels_of(graphs, subtitles), self.photo.picture, unchecked=unchecked)

    def _graph(
        self, model: PhotoModel, nodes: tuple[Node, ...], options: GraphOptions, checked: bool
    ) -> SceneGraph:
        if len(nodes) < 2:
            return SceneGraph(*self.photo.size, nodes)
        card = knowing(model.card, [node.label for node in nodes])
        beliefs, adjusted = model.score(card, self._inputs(card, nodes), self.photo.name)
        predicates, allowed = card.vocabulary.predicates, np.ones(adjusted.shape, bool)
        if checked:
            findings = [self._findings.get(node, Finding()) for node in nodes]
            allowed = checking.allowed(
                findings, self._fractions(beliefs.objects.xyxy), beliefs.pairs.ends, predicates
            )
        edges = summarise(beliefs, adjusted, allowed, nodes, predicates, options)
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
