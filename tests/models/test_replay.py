"""The bookkeeping around CUDA graphs, on a CPU with a stand-in for the capture. test_gpu.py has the real thing."""

import copy
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from sgg_core.models.recipe import Recipe
from sgg_core.models.training import fit, replay
from sgg_core.models.training.loop import Trainer
from tests.models.support import tiny, trainer_of


class StandIn(replay.ReplayingTrainer):
    """Like a graph, its replay reads only the captured inputs, and overwrites the same outputs each time."""

    _on_side_stream = staticmethod(nullcontext)

    def _capture(self, batch, targets):
        loss, label_sums = torch.zeros(()), torch.zeros(2, 4)

        def step():
            loss.copy_(Trainer.step(self, batch, targets))
            label_sums.copy_(self.estimator.pending.pop())

        return replay.Graph(step, replay._tensors(batch, targets), loss, label_sums)


@pytest.fixture(autouse=True)
def without_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "Stream", lambda _: None)
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)


@pytest.mark.parametrize(
    ("limit", "value", "graphs"), [("MOST_GRAPHS", 2, 2), ("MOST_INPUT_BYTES", 1, 1), ("MOST_OBJECTS", 2, 0)]
)
def test_replayed_and_ordinary_steps_mix_to_the_same_training(monkeypatch, limit, value, graphs):
    monkeypatch.setattr(replay, limit, value)
    replaying = trainer_of(tiny(alpha=1, epochs=3), kind=StandIn)
    replayed, ordinary = fit(replaying), trainer_of(tiny(alpha=1, epochs=3))
    ordinary.examples.pair_step = replay.PAIR_STEP
    expected = fit(ordinary)
    assert len(replaying.graphs) == graphs
    assert [epoch.loss for epoch in replayed.history] == pytest.approx(
        [epoch.loss for epoch in expected.history], 1e-2
    )
    np.testing.assert_allclose(replayed.label_record.means, expected.label_record.means, atol=1e-2)


def test_a_checkpoint_passes_between_replaying_and_ordinary_trainers():
    replaying, ordinary = trainer_of(tiny(), kind=StandIn), trainer_of(tiny())
    replaying.run_epoch(0)
    ordinary.load_state_dict(copy.deepcopy(replaying.state_dict()))
    assert not any(group["capturable"] for group in ordinary.optimizers["adamw"].param_groups)
    replaying.load_state_dict(ordinary.state_dict())
    assert all(
        group["lr"] is replaying.rate and group["capturable"]
        for group in replaying.optimizers["adamw"].param_groups
    )


def test_what_has_never_run_under_capture_is_not_replayed():
    assert all(replay.can_replay(Recipe(backbone, 5)) for backbone in ("transformer", "motifs", "vctree"))
    untried = [
        {"muon": True},
        {"pixels": True},
        {"mode": "sgcls"},
        {"mode": "sgdet"},
        {"pair_bias": True},
        {"loss": "focal"},
    ]
    assert not any(replay.can_replay(Recipe(**options)) for options in untried)
    assert type(trainer_of(tiny(), kind=replay.trainer_for)) is Trainer
