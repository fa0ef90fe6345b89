"""Have numba compile and keep every kernel before a page needs it, by working through a few tiny scenes."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numba
import numpy as np

import sgg_core
from sgg_core.support import background
from sgg_core.workspace import cache

if TYPE_CHECKING:
    from sgg_core.data.scenes import Scenes
    from sgg_core.data.scores import Scores


@dataclass(frozen=True)
class Compiled:
    """A note in the cache that it is done. Without it, each kernel still compiles when it is first used."""


def compile_once() -> Compiled:
    """Once for each state of the code, and in a process of its own, since compiling holds the GIL."""
    # numba compiles a kernel again whenever its file is touched.
    sources = [cache.stamp(path) for path in sorted(Path(sgg_core.__file__).parent.rglob("*.py"))]
    version = numba.__version__, sys.version, sources
    return cache.cached(
        Compiled, (sys.prefix,), lambda _: background.in_process(use_every_kernel), version=version
    )


def use_every_kernel() -> Compiled:
    """Those of the first page first."""
    if sys.platform != "win32":
        os.nice(19)  # the first page is being scored meanwhile

    from sgg_core.analysis.comparison import Comparison
    from sgg_core.analysis.gain import Gain
    from sgg_core.data.dataset import Dataset
    from sgg_core.data.label_record import LabelRecord
    from sgg_core.data.objects import Pairs
    from sgg_core.data.predictions import Predictions
    from sgg_core.data.provenance import Provenance
    from sgg_core.data.scores import Scores
    from sgg_core.formats.predictions.checking import check
    from sgg_core.graphs.scene import SceneView
    from sgg_core.runs.from_predictions import imported_run
    from sgg_core.simulation import simulate
    from sgg_core.vision.detections import ScoredProposals
    from sgg_core.vision.detector import Proposals

    scenes = simulate(10)
    dataset = Dataset("tiny", {"train": simulate(100, 1), "test": scenes})
    pairs = Pairs.between(scenes.objects)
    values = np.random.default_rng(0).random((len(pairs), len(scenes.vocabulary.predicates)), np.float32)
    scores = Scores("predcls", scenes.objects, pairs, values, values[:, 0])
    record = LabelRecord.from_batches(values)
    run = imported_run(
        check(Predictions.of(scores, scenes, Provenance(), label_record=record), "tiny", dataset)
    )
    comparison = Comparison(run.evaluate("dlfe"), run.evaluate("adaptive"))
    _ = Gain(comparison).verdict, comparison.before.average_precision
    SceneView(comparison, 0).drawing(None).svg()
    _ = comparison.after.said, comparison.after.result()
    _ = run.at_alpha(5).evaluate().headline
    patches = np.ones((50, 4), np.float32)
    proposals = Proposals(patches, patches[:, :2], patches, patches[:, :2])
    ScoredProposals(proposals, patches, patches[:, 0]).detect()
    _use_the_protocols_kernels(scenes, scores)
    return Compiled()


def _use_the_protocols_kernels(scenes: "Scenes", scores: "Scores") -> None:
    from sgg_core import open_run
    from sgg_core.data.masks import Masks

    open_run(scenes, predictions=scores, protocol="open-images").evaluate().result(intervals=True)
    masks = Masks.of(np.ones((len(scenes.objects), 2, 2), bool))
    found = replace(scores, mode="sgdet", objects=replace(scenes.objects, masks=masks))
    open_run(scenes.with_masks(masks), predictions=found).evaluate().result()
    _ = masks.xyxy
