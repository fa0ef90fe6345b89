"""How well a model relates objects whose names it never saw: python -m benchmarks.new_names [val|test]

Each of five folds keeps 30 of the slice's 150 classes out of training. The value is the share of the true triplets
with such an object that are hit at 100 in PredCls. The settings of `models/new_names.py` were chosen on val.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.support import SLICE
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.models.inference import score, widened
from sgg_core.models.networks.batches import RelationModel
from sgg_core.models.new_names import by_meaning
from sgg_core.models.recipe import TEXT_ENCODER, Recipe
from sgg_core.models.training import fit, new_network
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer
from sgg_core.models.training.training_data import TrainingData
from sgg_core.support import ragged
from sgg_core.support.devices import choose_device

RECIPE = Recipe(text_encoder=TEXT_ENCODER)


def with_first_classes(scenes: Scenes, count: int) -> Scenes:
    """Without the objects of the other classes, and without their triplets."""
    objects, kept = scenes.objects, scenes.objects.labels < count
    related = kept[scenes.pairs.ends].all(axis=1)
    offsets, new_rows = ragged.offsets_of(kept)[objects.offsets], np.cumsum(kept, dtype=np.int32) - 1
    scenes = replace(
        scenes,
        vocabulary=replace(scenes.vocabulary, objects=scenes.vocabulary.objects[:count]),
        objects=Objects(offsets, objects.xyxy[kept], objects.labels[kept], objects.confidence[kept]),
        pairs=Pairs(ragged.offsets_of(related)[scenes.pairs.offsets], new_rows[scenes.pairs.ends[related]]),
        predicates=scenes.predicates[related],
    )
    return scenes.keep(np.diff(scenes.pairs.offsets) > 0)


def trained(scenes: Scenes) -> RelationModel:
    data = TrainingData(scenes, ModelInputs.given(scenes), None)
    return fit(
        Trainer(new_network(RECIPE, data), Examples(scenes, data.inputs, RECIPE), choose_device())
    ).network


def hits(network: RelationModel, scenes: Scenes) -> np.ndarray:
    scores = score(network, ModelInputs.given(scenes), len(scenes.vocabulary.predicates))
    return MatchedScores(scenes, scores).outcome().hits(100)


def main(split: str = "test") -> None:
    dataset = open_dataset(SLICE)
    names, train, scored = dataset.vocabulary.objects, dataset.split("train"), dataset.split(split)
    with_all, found = hits(trained(train), scored), {}
    for fold in np.random.default_rng(0).permutation(len(names)).reshape(5, -1):
        held = tuple(names[label] for label in fold)
        known = tuple(name for name in names if name not in held)
        vocabulary = replace(dataset.vocabulary, objects=known + held)
        network = trained(with_first_classes(train.relabelled(vocabulary), len(known)))
        scenes, mixtures = scored.relabelled(vocabulary), by_meaning(held, known)
        touching = (scenes.objects.labels[scenes.pairs.ends] >= len(known)).any(axis=1)
        for way, hit in {
            "The mean of the known names": hits(
                widened(network, np.full_like(mixtures, 1 / len(known))), scenes
            ),
            "By meaning": hits(widened(network, mixtures), scenes),
            "Trained with those classes": with_all,
        }.items():
            found.setdefault(way, []).append(hit[touching])
    for way, folds in found.items():
        each = ", ".join(f"{100 * hit.mean():.1f}" for hit in folds)
        print(f"{way:<30}{100 * np.concatenate(folds).mean():>6.1f}   folds: {each}")


if __name__ == "__main__":
    main(*sys.argv[1:])
