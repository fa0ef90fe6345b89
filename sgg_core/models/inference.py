"""A model's scores for every ordered pair of objects, in single precision on any device."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Pairs
from sgg_core.data.scores import Readout, Scores
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.networks.base import ContextNetwork
from sgg_core.models.networks.batches import (
    Output,
    RelationModel,
    as_fractions,
    distinct_pairs,
    equal_count_groups,
    make_batch,
    object_rows,
)
from sgg_core.models.networks.frequency import ClassPairTable
from sgg_core.models.new_names import WidenedCard
from sgg_core.models.weights import load_network
from sgg_core.support import ragged
from sgg_core.support.devices import choose_device
from sgg_core.support.progress import track
from sgg_core.workspace import records

OBJECTS_A_BATCH = {"cpu": 256, "cuda": 8192, "mps": 2048}  # on a CPU, few enough to stay in its cache


def predict(
    card: ModelCard,
    inputs: ModelInputs,
    readout: Readout = "softmax",
    folder: Path | None = None,
) -> Scores:
    """Labels are those of `card.vocabulary`. With a `folder`, the scores are written there, not held."""
    if readout not in card.readouts:
        raise InputError(f"Model {card.name!r} only counts, so it has no logits for TDE or Eq. 19.")
    if not card.reads(inputs.pixels):
        raise InputError(f"Model {card.name!r} needs photos, seen by the detector that it was trained with.")
    if isinstance(card, WidenedCard):
        network = widened(load_network(card.trained, choose_device()), card.mixtures())
    else:
        network = load_network(card, choose_device())
    return score(network, inputs, card.shape.predicates, readout, folder)


@torch.inference_mode()
def score(
    network: RelationModel,
    inputs: ModelInputs,
    predicates: int,
    readout: Readout = "softmax",
    folder: Path | None = None,
) -> Scores:
    objects, device = inputs.objects, next(network.parameters()).device
    pairs = Pairs.between(objects)
    shape = (len(pairs), predicates)
    foreground = records.allocate(folder, "foreground", shape) if folder else np.empty(shape, np.float32)
    background = np.empty(len(pairs), np.float32)
    labels, confidence = objects.labels.copy(), objects.confidence.copy()

    network.eval()
    groups = equal_count_groups(objects, np.arange(len(inputs)), OBJECTS_A_BATCH[device.type])
    for images in track(groups, "Scoring pairs"):
        rows = object_rows(objects, images)
        boxes = as_fractions(objects.xyxy[rows], inputs.sizes[images, None])
        batch = make_batch(inputs, images, rows, boxes, distinct_pairs(*rows.shape))
        output = network(batch.to(device), counterfactual=readout == "tde")
        values, pair_rows = _read_out(output, readout).cpu().numpy(), ragged.gather(pairs.offsets, images)[0]
        background[pair_rows], foreground[pair_rows] = values[:, 0], values[:, 1:]
        if output.confidence is not None:
            labels[rows], confidence[rows] = output.labels.cpu().numpy(), output.confidence.cpu().numpy()
    refined = replace(objects, labels=labels, confidence=confidence)
    return Scores(inputs.mode, refined, pairs, foreground, background)


def _read_out(output: Output, readout: Readout) -> Tensor:
    if readout == "augmented":
        # A negative background logit would turn a pair's order upside down, and a huge logit overflow.
        return output.logits.clamp_max(50).exp() * output.logits[:, :1].clamp_min(1e-6)
    if readout == "tde":
        assert output.counterfactual_logits is not None
        return (output.logits - output.counterfactual_logits).softmax(-1)
    return output.logits.softmax(-1)


def widened(network: RelationModel, mixtures: np.ndarray) -> RelationModel:
    """A copy that also takes new labels, each a weighted sum of its own. `mixtures` is (new, own)."""
    network = copy.deepcopy(network)
    rows = torch.from_numpy(np.vstack([np.eye(mixtures.shape[1]), mixtures])).to(next(network.parameters()))
    if isinstance(network, ContextNetwork):
        network.embedding = nn.Embedding.from_pretrained(rows @ network.embedding.weight.detach())
    for table in network.children():
        if isinstance(table, ClassPairTable):  # counts cannot be mixed, so a label takes its heaviest part's
            table.register_forward_pre_hook(lambda _, given: (rows.argmax(1)[given[0]], given[1]))
    return network
