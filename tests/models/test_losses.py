import numpy as np
import pytest
import torch
from torch.nn import functional

from sgg_core.models.estimator import LabelFrequencyEstimator
from sgg_core.models.losses import CrossEntropy, FocalLoss, LogitAdjustedLoss, PLoss, ReweightedLoss, loss_of
from sgg_core.models.recipe import Recipe
from sgg_core.simulation import simulate

COUNTS = np.array([80, 15, 5])
MEMBERS = np.array([[0, 1, 0], [1, 0, 1], [1, 0, 0]], bool)
LOGITS = 3 * torch.randn(40, 4, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(40) % 4


def test_p_loss_is_cross_entropy_with_margins_on_the_true_predicates_population():
    shifted = LOGITS.clone()
    for pair, label in enumerate(LABELS.tolist()):
        for member in np.flatnonzero(MEMBERS[label - 1]) if label else ():
            shifted[pair, 1 + member] += np.log(COUNTS[member] / COUNTS[label - 1])
    torch.testing.assert_close(
        PLoss(MEMBERS, COUNTS)(LOGITS, LABELS), functional.cross_entropy(shifted, LABELS)
    )


def test_p_loss_without_populations_is_cross_entropy():
    torch.testing.assert_close(
        PLoss(MEMBERS * 0, COUNTS)(LOGITS, LABELS), functional.cross_entropy(LOGITS, LABELS)
    )


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("ignored", [-100, -1, 0])
def test_ignore_index_and_reduction_mean_what_they_do_in_torch(ignored, reduction):
    labels = LABELS.masked_fill(torch.arange(40) % 7 == 0, ignored)
    logits = LOGITS.masked_fill(labels[:, None] == ignored, torch.nan).requires_grad_()
    options = {"ignore_index": ignored, "reduction": reduction}
    loss = PLoss(MEMBERS * 0, COUNTS, **options)(logits, labels)
    torch.testing.assert_close(loss, functional.cross_entropy(LOGITS, labels, **options))
    loss.sum().backward()
    assert logits.grad.isfinite().all() and not logits.grad[labels == ignored].any()

    padded, plain = LabelFrequencyEstimator(3, ignored), LabelFrequencyEstimator(3)
    padded(logits, labels)
    plain(LOGITS[labels != ignored], labels[labels != ignored])
    torch.testing.assert_close(padded.frequencies(), plain.frequencies())


def test_baseline_losses_match_their_definitions():
    plain = functional.cross_entropy(LOGITS, LABELS, reduction="none")
    shares = torch.tensor([0.8, 0.15, 0.05])
    weights = torch.cat([torch.ones(1), 1 / (3 * shares)])
    adjusted = LOGITS + functional.pad(shares.log(), (1, 0))
    torch.testing.assert_close(ReweightedLoss(COUNTS)(LOGITS, LABELS), (plain * weights[LABELS]).mean())
    torch.testing.assert_close(FocalLoss()(LOGITS, LABELS), ((1 - (-plain).exp()) ** 2 * plain).mean())
    torch.testing.assert_close(
        LogitAdjustedLoss(COUNTS)(LOGITS, LABELS), functional.cross_entropy(adjusted, LABELS)
    )


@pytest.mark.parametrize("loss", [CrossEntropy(), PLoss(MEMBERS, COUNTS), FocalLoss()])
def test_weights_stand_for_repeated_pairs(loss):
    weights = torch.tensor([[0.0, 2, 1, 0], [3, 0, 0, 0]])
    repeated = loss(LOGITS[[0, 0, 0, 1, 1, 1]], torch.tensor([1, 1, 2, 0, 0, 0]))
    torch.testing.assert_close(loss(LOGITS[:2], weights), repeated)


@pytest.mark.parametrize("module", [PLoss(MEMBERS, COUNTS), LabelFrequencyEstimator(3)])
def test_shapes_that_would_broadcast_are_refused(module):
    for logits, labels in [(LOGITS, LABELS[:, None]), (LOGITS.view(10, 4, 4), LABELS.view(10, 4))]:
        with pytest.raises(ValueError, match="Expected logits"):
            module(logits, labels)


def test_p_loss_is_finite_for_huge_half_precision_logits():
    logits = (LOGITS * 1000).half().requires_grad_()
    loss = PLoss(MEMBERS, COUNTS)(logits, LABELS)
    loss.backward()
    assert loss.isfinite() and logits.grad.isfinite().all()


def test_each_kind_of_population_gives_its_own_loss():
    scenes = simulate(500)
    factors = [
        loss_of(Recipe(alpha=5, populations=kind), scenes).factors
        for kind in ("psi", "context", "eq15", "random")
    ]
    assert not any(torch.equal(factors[i - 1], factors[i]) for i in range(4))
    assert torch.equal(PLoss.of(scenes, 5, populations="context").factors, factors[1])
    assert all((table != 1).sum(1).max() == 5 for table in factors)


def test_estimator_follows_the_papers_moving_average():
    estimator, expected = LabelFrequencyEstimator(3), np.full(3, 0.03)
    for logits, labels in zip(LOGITS.split(3), LABELS.split(3)):
        estimator(logits, labels)
        for label in set(labels.tolist()) - {0}:
            mean = logits.softmax(-1)[labels == label, label].mean().item()
            expected[label - 1] = 0.1 * mean + 0.9 * expected[label - 1]
    restored = LabelFrequencyEstimator(3)
    restored.load_state_dict(estimator.state_dict())
    np.testing.assert_allclose(restored.frequencies(), expected, rtol=1e-5)


def test_estimator_records_nothing_while_its_model_is_evaluated():
    model = torch.nn.ModuleList([estimator := LabelFrequencyEstimator(3)])
    estimator(LOGITS, LABELS)
    trained = estimator.frequencies()
    model.eval()
    estimator(-LOGITS, LABELS)
    assert torch.equal(estimator.frequencies(), trained)
    model.train()
    estimator(-LOGITS, LABELS)
    assert not torch.equal(estimator.frequencies(), trained)
