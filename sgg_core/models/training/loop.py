"""Gradient descent. Each epoch is seeded on its own, so a resumed run equals an unbroken one."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sgg_core.data.label_record import LabelRecord
from sgg_core.models.estimator import LabelFrequencyEstimator
from sgg_core.models.losses import loss_of
from sgg_core.models.networks.batches import Batch, RelationModel, Targets
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import processes
from sgg_core.models.training.examples import Examples
from sgg_core.support.progress import track

Teacher = Callable[[Batch, Targets], Tensor]  # gives the weights to learn in place of `Targets.counts`
DLFE_BATCHES_AN_EPOCH, MOST_POOLED_STEPS = 40, 8
WARM_UP = 0.05  # of the training

# A CPU's bfloat16 kernels are compiled for each shape, and an epoch has more than oneDNN keeps by default.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "20000")


class EpochDescription(str):
    """Of the progress through an epoch, as against that of the work before and after the epochs."""


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, else float16 on CUDA, else none."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and cpu_has_bfloat16())


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


def optimizers_of(network: RelationModel, recipe: Recipe) -> dict[str, torch.optim.Optimizer]:
    decayed, undecayed, hidden = list[Tensor](), list[Tensor](), list[Tensor]()
    for name, parameter in network.named_parameters():
        faces_labels = name.startswith(("embedding.", "head.classify."))
        if parameter.ndim < 2 or name.startswith("bias."):
            undecayed.append(parameter)
        elif recipe.muon and min(parameter.shape) >= 64 and not faces_labels:
            hidden.append(parameter)
        else:
            decayed.append(parameter)
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": undecayed, "weight_decay": 0}]
    optimizers: dict[str, torch.optim.Optimizer] = {
        "adamw": torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
    }
    if hidden:
        optimizers["muon"] = torch.optim.Muon(
            hidden, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
        )
    return optimizers


class Trainer:
    def __init__(
        self, network: RelationModel, examples: Examples, device: torch.device, teacher: Teacher | None = None
    ) -> None:
        self.network, self.examples, self.device, self.teacher = network.to(device), examples, device, teacher
        self.recipe = recipe = examples.recipe
        self.loss = loss_of(recipe, examples.scenes).to(device)
        self.estimator = LabelFrequencyEstimator(len(examples.scenes.predicate_counts))
        self.optimizers = optimizers_of(network, recipe)
        self.scaler = torch.amp.GradScaler(enabled=mixed_precision(device).fast_dtype == torch.float16)
        self.shared: nn.Module = network
        if processes.count() > 1:
            self.shared = nn.parallel.DistributedDataParallel(network)

    def run_epoch(self, epoch: int) -> float:
        """The mean loss for an object."""
        recipe, rank, world = self.recipe, processes.rank(), processes.count()
        groups = self.examples.epoch(np.random.default_rng([recipe.seed, epoch]))
        # Every process must take equally many steps, so the last few batches may be repeats.
        groups = [groups[(start + rank) % len(groups)] for start in range(0, len(groups), world)]
        random = np.random.default_rng([recipe.seed, epoch, 1 + rank])
        torch.manual_seed(random.integers(2**63))
        self.network.train()
        total, objects = torch.zeros((), device=self.device), 0
        for step, images in enumerate(
            track(groups, EpochDescription(f"Training epoch {epoch + 1} of {recipe.epochs}"))
        ):
            done = (epoch + (step + 0.5) / len(groups)) / recipe.epochs
            self.set_rate(recipe.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP)))
            batch, targets = self.examples.batch(images, random)
            total += self.step(batch.to(self.device), targets.to(self.device))
            objects += batch.labels.numel()
        self.examples.ever_valid[:] = np.any(processes.gathered(self.examples.ever_valid), axis=0)
        return float(np.mean(processes.gathered(total.item() / objects)))

    def set_rate(self, rate: float) -> None:
        for optimizer in self.optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = rate

    def step(self, batch: Batch, targets: Targets) -> Tensor:
        """The batch's summed loss. Nothing here waits for a GPU."""
        with mixed_precision(self.device):
            weights = targets.counts if self.teacher is None else self.teacher(batch, targets)
            output = self.shared(batch, targets)
        loss = self.loss(output.logits, weights) * weights.sum() + output.own_loss
        self.estimator(output.logits, targets.counts)
        self.network.zero_grad()
        # Divided by a constant, so that a batch of a few images with a rare object count weighs little.
        self.scaler.scale(loss / self.recipe.batch_objects).backward()
        for optimizer in self.optimizers.values():
            self.scaler.step(optimizer)
        self.scaler.update()
        return loss.detach()

    def label_record(self) -> LabelRecord:
        """A step's images share an object count, on which p_r depends, so DLFE's batch pools a few steps."""
        scenes, steps = self.examples.scenes, len(self.estimator.get_extra_state()) // self.recipe.epochs
        valid = np.bincount(scenes.predicates, self.examples.ever_valid, len(scenes.predicate_counts))
        pooled = min(max(steps // DLFE_BATCHES_AN_EPOCH, 1), MOST_POOLED_STEPS)
        return self.estimator.record(valid / np.maximum(scenes.predicate_counts, 1), pooled)

    def state_dict(self) -> dict[str, Any]:
        state = {name: part.state_dict() for name, part in self._parts.items()}
        return state | {"ever_valid": torch.from_numpy(self.examples.ever_valid)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
        self.examples.ever_valid[:] = state["ever_valid"].numpy()

    @property
    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "scaler": self.scaler, "estimator": self.estimator} | self.optimizers
