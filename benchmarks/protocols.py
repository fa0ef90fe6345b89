"""Each protocol on simulated SGDet output, against one pass over the scores: python -m benchmarks.protocols"""

from dataclasses import replace

import numpy as np

from benchmarks.support import best_time, empty_workspace
from sgg_core import Protocol, Setting, open_run
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.runs.evaluation import Evaluation
from sgg_core.simulation import simulate
from sgg_core.support import ragged

IMAGES, DETECTIONS = 5_000, 20
PROTOCOLS = {
    name: Protocol.of(name) for name in ("sgb", "open-images", "vrd", "ovsgtr", "sgbench", "r1-sgg")
} | {f"vrd, k = {limit}": Protocol.of("vrd", pair_limit=limit) for limit in (10, 70)}


def detected(images: int = IMAGES, detections: int = DETECTIONS) -> tuple[Scenes, Scores]:
    """Each detection is a true object that was moved a little. True predicates score higher than others."""
    scenes, random = simulate(images, 2), np.random.default_rng(0)
    true, offsets = scenes.objects, detections * np.arange(images + 1)
    owners = ragged.owners(offsets)
    rows = true.offsets[owners] + np.arange(len(owners)) % detections % np.diff(true.offsets)[owners]
    sides = np.tile(true.xyxy[rows, 2:] - true.xyxy[rows, :2], 2)
    xyxy = (true.xyxy[rows] + sides * random.uniform(-0.25, 0.25, sides.shape)).astype(np.float32)
    found = Objects(offsets, xyxy, true.labels[rows], random.uniform(0.3, 1, len(rows)).astype(np.float32))
    pairs, prior = Pairs.between(found), scenes.predicate_counts + 1
    values = random.standard_exponential((len(pairs), len(prior)), np.float32) ** 2 * np.sqrt(
        prior, dtype=np.float32
    )
    scores = Scores("sgdet", found, pairs, values, np.zeros(len(pairs), np.float32))
    matches = MatchedScores(scenes, scores).matches
    values[matches.pairs, scenes.predicates[matches.triplets]] *= 10
    values /= values.sum(axis=1, keepdims=True) * random.uniform(1, 4, (len(pairs), 1))
    return scenes, replace(scores, background=1 - values.sum(axis=1))


def main() -> None:
    scenes, scores = detected()
    bare = best_time(scores.foreground.max, repeats=15)
    print(
        f"{len(scenes):,} simulated images with {len(scores.pairs):,} pairs: a pass takes {bare * 1e3:.0f} ms"
    )
    for name, protocol in PROTOCOLS.items():

        def from_the_scores(protocol: Protocol = protocol) -> dict[str, float]:
            evaluation = open_run(scenes, predictions=scores, mode="sgdet", protocol=protocol).evaluate()
            return evaluation.metrics | evaluation.own_metrics

        run, setting = open_run(scenes, predictions=scores, protocol=protocol), Setting.of("frontier")
        slider = best_time(lambda: Evaluation.of(run, setting, "test", 100, True).headline, repeats=15)  # noqa: B023
        print(
            f"{name:<14}checking and its metrics take {best_time(from_the_scores):.2f} s, "
            f"and a slider value {slider * 1e3:.0f} ms, or {slider / bare:.1f} passes"
        )


if __name__ == "__main__":
    with empty_workspace():
        main()
