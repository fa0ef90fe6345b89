"""What each of two processes does under torchrun, for test_training."""

import json
import math
import sys
from pathlib import Path

import torch

from sgg_core.models.estimator import LabelFrequencyEstimator
from sgg_core.models.metric import SceneGraphRecall
from sgg_core.models.training import fit, processes, train
from sgg_core.models.weights import key_of, to_bytes
from tests.models.support import as_dicts, ruled_dataset, ruled_scenes, seen, tiny, trainer_of

if __name__ == "__main__":
    with processes.joined(torch.device("cpu")):
        rank = processes.rank()
        pairs = 1 + 2 * rank  # one at 0.5 in the first process, three at 0.75 in the second
        estimator = LabelFrequencyEstimator(1)
        estimator(torch.tensor([[0, math.log(pairs)]] * pairs), torch.ones(pairs).long())
        trained = fit(trainer_of(tiny(backbone="vctree", mode="sgdet", alpha=1, batch_objects=50)))
        predictions, targets = as_dicts(trial := seen(ruled_scenes(), "sgdet").trial(trained.network))
        recall, own = SceneGraphRecall(4, ks=[3]), slice(5) if rank else slice(5, None)
        recall.update(predictions[own], targets[own])
        result = {
            "recalls": [recall.compute()["mR@3"].item(), trial.outcome().headline(3)["mR"]],
            "pooled": estimator.record().means.tolist(),
            "weights": key_of(to_bytes(trained.network.head, half_precision=False)),
            "record": trained.label_record.means.tolist(),
            "stored": train(ruled_dataset(), "shared", tiny()).key,
        }
    Path(sys.argv[1], f"{rank}.json").write_text(json.dumps(result))
