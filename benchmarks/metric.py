"""SceneGraphRecall in a validation loop, against sgbench: python -m benchmarks.metric [DATA]"""

import sys

from benchmarks.evaluation import sgbench_time
from benchmarks.support import SLICE, best_time
from sgg_core import open_run
from sgg_core.models.metric import SceneGraphRecall
from tests.models.support import as_dicts

BATCH = 16


def main(source: object = SLICE) -> None:
    evaluation = open_run(str(source), alpha=0).evaluate()
    predictions, targets = as_dicts(evaluation.trial)

    def validate() -> None:
        recall = SceneGraphRecall(len(evaluation.scenes.vocabulary.predicates))
        for start in range(0, len(targets), BATCH):
            recall.update(predictions[start : start + BATCH], targets[start : start + BATCH])
        assert abs(recall.compute()["mR@100"] - evaluation.headline["mR"]) < 1e-6

    ours, theirs = best_time(validate), sgbench_time(evaluation)
    print(
        f"{len(targets):,} images in batches of {BATCH}, with and without the graph constraint: {ours:.2f} s"
    )
    print(f"sgbench, with the triplets ranked for it: {theirs:.2f} s, {theirs / ours:.1f}× as long")


if __name__ == "__main__":
    main(*sys.argv[1:2])
