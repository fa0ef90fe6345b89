"""Each protocol on simulated SGDet output, against one pass over the scores: python -m benchmarks.protocols"""

from benchmarks.support import best_time, empty_workspace
from sgg_core import Protocol, Setting, open_run
from sgg_core.runs.evaluation import Evaluation
from tests.generated import detected

IMAGES, DETECTIONS = 5_000, 20
PROTOCOLS = {
    name: Protocol.of(name) for name in ("sgb", "open-images", "vrd", "ovsgtr", "sgbench", "r1-sgg")
} | {f"vrd, k = {limit}": Protocol.of("vrd", pair_limit=limit) for limit in (10, 70)}


def main() -> None:
    scenes, scores = detected(IMAGES, DETECTIONS)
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
