"""From a photo to its scene graph before and after debiasing."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sgg_core.debias.setting import MethodLike, Setting
from sgg_core.errors import InputError
from sgg_core.graphs.describer import Describer
from sgg_core.graphs.drawing import Drawing
from sgg_core.graphs.files import read_objects
from sgg_core.graphs.graph import Node
from sgg_core.graphs.sight import Sight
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
    """A photo's scene graph, from its path or content. With `objects`, or their JSON file, none are detected."""
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")
    if names is not None and objects is not None:
        raise InputError("With given objects nothing is searched for. Give names or objects, not both.")
    spec, setting = (
        RunSpec(None if data is None else str(data), model, alpha=alpha, populations=populations),
        Setting.of(method, **parameters),
    )
    wanted = Wanted(relations, None if predicates is None else read_names(predicates), all_parts, fill)
    describer = Describer.of(spec, setting)
    sought = describer.own_names if names is None else read_names(names)
    wanted.among(describer.card.vocabulary.predicates)  # refuse before anything is fetched
    paths = [expanded(given) for given in (photo, objects) if isinstance(given, str | Path)]
    sources = (*paths, *spec.files(), *filter(None, map(file_of, (names, predicates))))

    sight = Sight(read_photo(photo), Detector(str(detector or "")))
    if isinstance(objects, str | Path):
        objects = read_objects(expanded(objects), sight.photo.size)
    nodes = sight.objects(threshold, sought) if objects is None else objects
    drawing = sight.compare(spec, setting, nodes, wanted, check)
    if sight.check_problem:
        logger.warning("The graph is not checked in the picture. %s", sight.check_problem)
    return replace(drawing, sources=sources)
