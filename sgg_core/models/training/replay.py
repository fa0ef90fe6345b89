"""Training steps replayed as CUDA graphs, since a GPU otherwise waits for Python to launch each small kernel."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from sgg_core.models.networks.batches import Batch, RelationModel, Targets
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import processes
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer, mixed_precision

PAIR_STEP = 1024  # coarser than for ordinary steps, so that there are fewer shapes
# A batch past any of these takes an ordinary step. VCTree's graphs grow with the objects in an image.
MOST_GRAPHS, MOST_INPUT_BYTES, MOST_OBJECTS = 200, 1e9, 100


def trainer_for(network: RelationModel, examples: Examples, device: torch.device) -> Trainer:
    on_one_gpu = device.type == "cuda" and processes.count() == 1
    if on_one_gpu and mixed_precision(device).fast_dtype == torch.bfloat16 and can_replay(examples.recipe):
        return ReplayingTrainer(network, examples, device)
    return Trainer(network, examples, device)


def can_replay(recipe: Recipe) -> bool:
    """Only what is known to run under capture."""
    plain = not (recipe.muon or recipe.needs_photos or recipe.pair_bias)
    return plain and recipe.loss in ("p-loss", "cross-entropy")


@dataclass(frozen=True)
class Graph:
    """A replay reads and writes the very tensors that were there at the capture."""

    replay: Callable[[], None]
    inputs: list[Tensor]
    loss: Tensor
    label_sums: Tensor


class ReplayingTrainer(Trainer):
    def __init__(self, network: RelationModel, examples: Examples, device: torch.device) -> None:
        super().__init__(network, examples, device)
        examples.pair_step = PAIR_STEP
        self.graphs: dict[tuple[torch.Size, ...], Graph] = {}  # by the shapes of a batch
        self.steps, self.input_bytes, self.rate = 0, 0, torch.zeros((), device=device)
        self.side_stream, self.pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        self._make_capturable()

    def set_rate(self, rate: float) -> None:
        self.rate.fill_(rate)

    def step(self, batch: Batch, targets: Targets) -> Tensor:
        self.steps += 1
        if self.steps == 2:  # the first step has set up the optimiser; this one warms up the side stream
            gc.collect()  # an earlier trainer's graphs must not be freed during a capture
            with self._on_side_stream():
                return super().step(batch, targets)
        inputs = _tensors(batch, targets)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self.graphs:
            is_full = len(self.graphs) >= MOST_GRAPHS or self.input_bytes >= MOST_INPUT_BYTES
            if self.steps == 1 or is_full or batch.labels.shape[1] > MOST_OBJECTS:
                return super().step(batch, targets)
            self.graphs[shapes] = self._capture(batch.map(Tensor.clone), targets.map(Tensor.clone))
            self.input_bytes += sum(tensor.nbytes for tensor in inputs)
        graph = self.graphs[shapes]
        for captured, tensor in zip(graph.inputs, inputs):
            captured.copy_(tensor)
        graph.replay()
        self.estimator.pending.append(graph.label_sums.clone())
        return graph.loss.clone()

    def _capture(self, batch: Batch, targets: Targets) -> Graph:
        """Records a step, and takes none."""
        with self._on_side_stream():
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(pool=self.pool)
            loss = super().step(batch, targets)
            graph.capture_end()
        return Graph(graph.replay, _tensors(batch, targets), loss, self.estimator.pending.pop())

    @contextmanager
    def _on_side_stream(self) -> Iterator[None]:
        self.side_stream.wait_stream(main := torch.cuda.current_stream(self.device))
        with torch.cuda.device(self.device), torch.cuda.stream(self.side_stream):
            yield
        main.wait_stream(self.side_stream)

    def state_dict(self) -> dict[str, Any]:
        """As an ordinary trainer's, so that a checkpoint resumes on any device."""
        state = super().state_dict()
        for group in state["adamw"]["param_groups"]:
            group.update(capturable=False, lr=0.0)
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._make_capturable()

    def _make_capturable(self) -> None:
        for group in self.optimizers["adamw"].param_groups:
            group.update(capturable=True, lr=self.rate)


def _tensors(batch: Batch, targets: Targets) -> list[Tensor]:
    return [tensor for part in (batch, targets) for tensor in vars(part).values() if tensor is not None]
