"""These need a GPU, and skip without one."""

import copy

import numpy as np
import pytest
import torch

from sgg_core.models.metric import SceneGraphRecall
from sgg_core.models.training import fit, replay
from sgg_core.support.devices import choose_device
from tests.models.support import LEARNED, as_dicts, first_batch, ruled_scenes, seen, tiny, trainer_of

GPU = None if (kind := choose_device().type) == "cpu" else kind
pytestmark = pytest.mark.skipif(GPU is None, reason="there is no GPU")
needs_graphs = pytest.mark.skipif(
    GPU != "cuda" or not torch.cuda.is_bf16_supported(including_emulation=False),
    reason="steps are replayed only on CUDA, in bfloat16",
)


@pytest.mark.parametrize("backbone", LEARNED)
def test_learns_on_the_gpu_and_scores_there_as_on_the_cpu(backbone):
    recipe = tiny(backbone=backbone, mode="sgdet", pixels=True, alpha=1, epochs=25, stranger_share=0)
    network, test = fit(trainer_of(recipe, device=GPU)).network, seen(ruled_scenes(seed=1), "sgdet", True)
    there, here = test.trial(network), test.trial(copy.deepcopy(network).cpu())
    assert there.outcome().headline(3)["R"] > 80
    np.testing.assert_allclose(there.scores.foreground, here.scores.foreground, atol=1e-2)


@pytest.mark.skipif(GPU != "cuda", reason="only CUDA reports synchronisation")
@pytest.mark.parametrize("backbone", LEARNED)
def test_a_step_does_not_synchronise(backbone):
    trainer = trainer_of(tiny(backbone=backbone, mode="sgdet", pixels=True, alpha=1), device=GPU)
    parts = first_batch(trainer)
    trainer.step(*(part.to(trainer.device) for part in parts))  # the first sets up the optimiser
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.step(*(part.to(trainer.device) for part in parts))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@needs_graphs
@pytest.mark.parametrize("most_graphs", [replay.MOST_GRAPHS, 1])
@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("backbone", LEARNED)
def test_replayed_steps_learn_what_ordinary_steps_do(backbone, alpha, most_graphs, monkeypatch):
    monkeypatch.setattr(replay, "MOST_GRAPHS", most_graphs)
    recipe = tiny(backbone=backbone, alpha=alpha, epochs=6, dropout=0)  # so that no step is random
    ordinary, replaying = (
        trainer_of(recipe, device=GPU),
        trainer_of(recipe, device=GPU, kind=replay.trainer_for),
    )
    ordinary.examples.pair_step = replay.PAIR_STEP
    watched = seen(ruled_scenes(seed=1))
    expected, replayed = fit(ordinary, watched), fit(replaying, watched)
    assert 1 <= len(replaying.graphs) <= most_graphs
    losses = [[epoch.loss for epoch in trained.history] for trained in (replayed, expected)]
    np.testing.assert_allclose(*losses, rtol=0.05)
    np.testing.assert_allclose(replayed.label_record.means, expected.label_record.means, atol=0.05)


@needs_graphs
def test_each_replay_draws_its_own_dropout():
    trainer = trainer_of(tiny(dropout=0.5), device=GPU, kind=replay.trainer_for)
    parts = [part.to(trainer.device) for part in first_batch(trainer)]
    trainer.set_rate(0)
    losses = [trainer.step(*parts).item() for _ in range(6)]
    assert len(trainer.graphs) == 1 and len(set(losses[2:])) == 4


@needs_graphs
@pytest.mark.parametrize("devices", [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_replayed_training_resumes_on_either_device(devices):
    first, second = (trainer_of(tiny(epochs=8), device=device, kind=replay.trainer_for) for device in devices)
    losses = [first.run_epoch(epoch) for epoch in range(3)]
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    losses += [second.run_epoch(epoch) for epoch in range(3, 8)]
    assert losses[7] < losses[2] and losses[3] < losses[0]


def test_the_metric_takes_tensors_on_the_gpu():
    trial = seen(ruled_scenes()).trial(trainer_of(tiny()).network)
    recall = SceneGraphRecall(4, ks=[3]).to(GPU)
    recall.update(*as_dicts(trial, GPU))
    assert recall.compute()["R@3"].item() == pytest.approx(trial.outcome().headline(3)["R"])
