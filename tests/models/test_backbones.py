import networkx as nx
import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from sgg_core.data.scores import MODES
from sgg_core.models.inference import score
from sgg_core.models.networks.base import Dropout
from sgg_core.models.networks.vctree import TreeLSTM, spanning_trees
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import fit, new_network
from tests.models.support import LEARNED, first_batch, ruled_scenes, seen, tiny, trainer_of
from tests.support import SLICE, needs_data


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("backbone", LEARNED)
def test_learns_the_rule_and_mends_the_detectors_labels(backbone, mode):
    recipe = tiny(backbone=backbone, mode=mode, pixels=mode != "predcls", epochs=25, stranger_share=0)
    trained = fit(trainer_of(recipe))
    test = seen(ruled_scenes(seed=1), mode, recipe.pixels)
    trial = test.trial(trained.network)
    assert trial.outcome().headline(3)["R"] > 80
    assert (trial.scores.objects.labels == test.scenes.objects.labels).mean() > 0.95
    assert list(trained.label_record.valid_share) == [1, 1, 1, 0]


@pytest.mark.parametrize("backbone", [*LEARNED, "frequency"])
def test_an_image_scores_the_same_alone_as_in_a_batch(backbone):
    training_data = seen(ruled_scenes(6), "sgcls")
    network = new_network(tiny(backbone=backbone, mode="sgcls"), training_data)
    together = score(network, training_data.inputs, 4).take(np.array([3]))
    alone = score(network, training_data.inputs.take(np.array([3])), 4)
    np.testing.assert_allclose(together.foreground, alone.foreground, rtol=1e-3)
    np.testing.assert_allclose(alone.foreground.sum(axis=1) + alone.background, 1, rtol=1e-5)


@pytest.mark.parametrize("backbone", LEARNED)
def test_a_training_step_never_reads_a_value_back(backbone):
    """These are the operations that would make the host wait for a GPU."""

    class Forbidding(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            name = operation.overloadpacket.__name__
            assert name not in ("_local_scalar_dense", "nonzero", "masked_select", "_unique2", "equal"), name
            if name.startswith("index") and isinstance(arguments[1], list | tuple):
                assert all(index is None or index.dtype != torch.bool for index in arguments[1])
            return operation(*arguments, **options or {})

    trainer = trainer_of(tiny(backbone=backbone, mode="sgdet", pixels=True, pair_bias=True, alpha=2))
    batch = first_batch(trainer)
    with Forbidding():
        loss = trainer.step(*batch)
    assert loss > 0
    assert all(parameter.grad is not None for parameter in trainer.network.parameters())  # as DDP requires


def test_the_counterfactual_keeps_geometry_and_forgets_the_objects():
    trainer = trainer_of(tiny())
    network, (batch, _) = trainer.network.eval(), first_batch(trainer)
    before = network(batch, counterfactual=True)
    batch.labels[:] = (batch.labels + 1) % 4
    relabelled = network(batch, counterfactual=True)
    batch.boxes[:, 0] /= 2
    moved = network(batch, counterfactual=True)
    assert not torch.allclose(before.logits, relabelled.logits)
    torch.testing.assert_close(before.counterfactual_logits, relabelled.counterfactual_logits)
    assert not torch.allclose(before.counterfactual_logits, moved.counterfactual_logits)


def random_trees():
    scores = torch.randn(5, 8, 8, generator=torch.Generator().manual_seed(0))
    return spanning_trees(scores + scores.mT)


def test_trees_are_maximum_spanning_trees_made_binary():
    trees = random_trees()
    for scores, order, parents, children in zip(trees.scores, trees.order, trees.parents, trees.children):
        edges = set()
        for node in range(8):
            child = children[node, 0]
            assert all(parents[below] == node < below for below in children[node] if below < 8)
            while child < 8:  # the first child, then its siblings
                edges.add(frozenset((order[node].item(), order[child].item())))
                child = children[child, 1]
        best = nx.maximum_spanning_tree(nx.from_numpy_array(scores.numpy()))
        assert edges == set(map(frozenset, best.edges))
        assert order[0] == scores.sigmoid().fill_diagonal_(0).sum(1).argmax()


def test_batched_tree_lstm_equals_the_recursion():
    trees, lstm, inputs = random_trees(), TreeLSTM(6, sources=2), torch.randn(5, 8, 6)

    def state(image, node):
        if node == 8:
            return torch.zeros(3), torch.zeros(3)
        (left, left_cell), (right, right_cell) = (
            state(image, child) for child in trees.children[image, node]
        )
        gates = lstm.from_input(inputs[image, node]) + lstm.from_sources(torch.cat([left, right]))
        emit, take, keep_left, keep_right = gates[3:].sigmoid().chunk(4)
        cell = take * gates[:3].tanh() + keep_left * left_cell + keep_right * right_cell
        return emit * cell.tanh(), cell

    roots = lstm(inputs, trees.children, range(7, -1, -1))[:, 0]
    torch.testing.assert_close(roots, torch.stack([state(image, 0)[0] for image in range(5)]))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(301, 333))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@needs_data
def test_frequency_baseline_reaches_its_known_figures_on_the_slice():
    from sgg_core.catalog.datasets import open_dataset

    dataset = open_dataset(SLICE)
    network = new_network(Recipe("frequency"), seen(dataset.split("train")))
    figures = seen(dataset.split("test")).trial(network).outcome().headline(100)
    assert (figures["R"], figures["mR"]) == pytest.approx((64.8, 17.3), abs=0.1)
