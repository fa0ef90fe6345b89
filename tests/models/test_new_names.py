from dataclasses import replace

import numpy as np
import pytest

from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.models import new_names
from sgg_core.models.inference import predict
from sgg_core.models.recipe import Recipe
from sgg_core.models.store import find_model, model_names
from sgg_core.models.training import train
from sgg_core.runs.from_model import model_run
from sgg_core.vision.pretrained import NoModel
from tests.models.support import ruled_dataset, tiny
from tests.vision.support import or_skip


def renamed(scenes, **names):
    objects = tuple(names.get(name, name) for name in scenes.vocabulary.objects)
    return replace(scenes, vocabulary=replace(scenes.vocabulary, objects=objects))


@pytest.mark.parametrize(
    "recipe", [tiny(pair_bias=True), Recipe(backbone="frequency")], ids=["network", "counts"]
)
def test_another_spelling_of_a_name_gets_the_same_scores(recipe, home):
    dataset = ruled_dataset()
    card, scenes = train(dataset, "mine", recipe), dataset.split("test")
    wide = new_names.knowing(card, ["Cat", "mat"])
    respelt = ModelInputs.given(renamed(scenes, cat="Cat").relabelled(wide.vocabulary))
    expected = predict(card, ModelInputs.given(scenes)).foreground
    np.testing.assert_allclose(predict(wide, respelt).foreground, expected, atol=1e-6)


def test_the_bundled_model_scores_a_dataset_with_new_names_and_says_so(monkeypatch):
    monkeypatch.setenv("SGG_LENS_TEXT_ENCODER", "/no/such/encoder")  # everyday names need none
    scenes = open_dataset("simulated:1500").split("test")
    own, other = (
        model_run(find_model(), Dataset("mine", {"test": each}), "predcls").evaluate().result()
        for each in (scenes, renamed(scenes, man="Man", car="taxi", street="road"))
    )
    assert other.metrics["R@100"] == pytest.approx(own.metrics["R@100"], abs=1)
    assert other.metrics["zR@100"] > own.metrics["zR@100"]  # a triplet with a new name was never seen
    assert "3 object names (such as 'Man', 'road', 'taxi') are new" in " ".join(other.provenance.notes)
    assert "bundled" in model_names(renamed(scenes, car="theremin").vocabulary)
    with pytest.raises(NoModel, match="Set SGG_LENS_TEXT_ENCODER"):
        new_names.knowing(find_model(), ["theremin"]).mixtures()


def test_a_new_name_is_mostly_the_known_one_that_means_the_same():
    known, meant = (
        find_model().vocabulary.objects,
        {"puppy": "dog", "automobile": "car", "cellphone": "phone"},
    )
    weights = or_skip(lambda: new_names.by_meaning(meant, known))
    assert [known[label] for label in weights.argmax(axis=1)] == list(meant.values())
    np.testing.assert_allclose(weights.sum(axis=1), 1)
