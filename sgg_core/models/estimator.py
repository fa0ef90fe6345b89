"""DLFE's estimator of label frequencies, for any training loop."""

import numpy as np
import torch
from torch import Tensor, distributed, nn

from sgg_core.data.label_record import LabelRecord
from sgg_core.debias.label_frequency import MOMENTUM, dlfe_frequencies
from sgg_core.errors import InputError
from sgg_core.models.losses import IGNORED, as_weights


class LabelFrequencyEstimator(nn.Module):
    """Estimates how often each of the K `predicates` is annotated where it is true, while a model trains.

    Call it with each batch's logits (pairs, 1 + K), background first, and labels (pairs,) or weights
    (pairs, 1 + K). Other shapes raise `ValueError`. A pair that is labelled `ignore_index` does not count.

    It changes no gradient and never waits for a GPU. Under `torch.distributed`, the processes' batches count
    as one, so every process must call it in every step. Its record is part of its `state_dict`.
    In `.eval()` mode it records nothing, so training and validation can share a step.

    >>> estimator = LabelFrequencyEstimator(predicates=2)
    >>> estimator(torch.tensor([[0.4, 0.5, 0.1], [0.7, 0.1, 0.2]]).log(), torch.tensor([1, 2]))
    >>> estimator.frequencies(momentum=1)
    tensor([0.5000, 0.2000])
    """

    def __init__(self, predicates: int, ignore_index: int = IGNORED) -> None:
        super().__init__()
        self.ignore_index = ignore_index
        self.settled = torch.empty(0, 2, predicates)  # on the CPU: each step's summed p_r, and its examples
        self.pending: list[Tensor] = []

    @torch.no_grad()
    def forward(self, logits: Tensor, labels: Tensor) -> None:
        if not self.training:
            return
        labelled = as_weights(labels, logits, self.ignore_index)[:, 1:]
        probabilities = logits.float().softmax(-1)[:, 1:].nan_to_num()  # an ignored pair may hold anything
        sums = torch.stack([(probabilities * labelled).sum(0), labelled.sum(0)])
        if distributed.is_initialized():
            distributed.all_reduce(sums)
        self.pending.append(sums)

    def record(self, valid_share: np.ndarray | None = None, steps_a_batch: int = 1) -> LabelRecord:
        """The batch means so far, from which any momentum can be replayed. Raises `InputError` if there are none."""
        if not len(steps := self.get_extra_state()):
            raise InputError(
                "The estimator has recorded nothing. Call it on training batches, in .train() mode."
            )
        sums = torch.stack([batch.sum(0) for batch in steps.split(steps_a_batch)])
        means = sums[:, 0] / sums[:, 1]  # NaN without an example
        return LabelRecord.from_batches(means.numpy(), valid_share)

    def frequencies(self, momentum: float = MOMENTUM.default) -> Tensor:
        """(K,): divide the foreground probabilities by these. Each batch has moved them by `momentum`."""
        return torch.from_numpy(dlfe_frequencies(self.record(), momentum)).float()

    def get_extra_state(self) -> Tensor:
        if self.pending:
            self.settled, self.pending = torch.cat([self.settled, torch.stack(self.pending).cpu()]), []
        return self.settled

    def set_extra_state(self, state: Tensor) -> None:
        self.settled, self.pending = state.cpu(), []
