import copy

import numpy as np
import pytest
import torch

from sgg_core.models.training import fit
from tests.models.support import LEARNED, first_batch, ruled_scenes, seen, tiny, trainer_of

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
pytestmark = pytest.mark.skipif(GPU is None, reason="there is no GPU")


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
