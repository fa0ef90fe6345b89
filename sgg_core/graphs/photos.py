"""From a photo to its scene graph before and after debiasing, with no dataset."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sgg_core.debias.setting import MethodLike, Setting
from sgg_core.errors import InputError
from sgg_core.graphs import sight as new
from sgg_core.graphs.describer import Describer
from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.files import read_objects
from sgg_core.graphs.graph import Node
from sgg_core.graphs.summary import RELATIONS, Wanted
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.detector import Detector
from sgg_core.vision.names import Names, file_of, read_names
from sgg_core.vision.photo import read_photo
from sgg_core.vision.things import THRESHOLD
from sgg_core.workspace.folders import expanded

logger = logging.getLogger(__name__)


def graph_photo(
    photo: str | Path | bytes,
    method: MethodLike = "none",
    *,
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
    """A photo's scene graph, from its path or content. With `objects`, or their JSON file, none are detected."""
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")
    if names is not None and objects is not None:
        raise InputError("With given objects nothing is searched for. Give names or objects, not both.")
    spec, setting = (
        RunSpec(model=model, alpha=alpha, populations=populations),
        Setting.of(method, **parameters),
    )
    wanted = Wanted(relations, None if predicates is None else read_names(predicates), all_parts, fill)
    wanted.among(Describer.of(spec, setting).card.vocabulary.predicates)  # refuse before anything is fetched
    paths = [expanded(given) for given in (photo, objects) if isinstance(given, str | Path)]
    sources = (*paths, *filter(None, map(file_of, (names, predicates))))

    sight = new.Sight(read_photo(photo), Detector(str(detector or "")))
    if isinstance(objects, str | Path):
        objects = read_objects(expanded(objects), sight.photo.size)
    nodes = (
        sight.objects(threshold, None if names is None else read_names(names)) if objects is None else objects
    )
    drawing = sight.compare(spec, setting, nodes, wanted, check)
    if sight.check_problem:
        logger.warning("The graph is not checked in the picture. %s", sight.check_problem)
    return replace(drawing, sources=sources)


class Sight(new.Sight):
    def objects(self, card: Any, threshold: float = THRESHOLD) -> tuple[Node, ...]:  # type: ignore[override]
        return super().objects(threshold, card.vocabulary.objects)

    def name_of(self, card: Any, box: Sequence[float]) -> str:  # type: ignore[override]
        return super().name_of(box, card.vocabulary.objects)

    def compare(self, card: Any, setting: Setting, nodes: Sequence[Node], relations: int) -> Drawing:  # type: ignore[override]
        return super().compare(
            RunSpec(model=card.name, alpha=card.alpha), setting, nodes, Wanted(relations), False
        )
