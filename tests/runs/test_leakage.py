"""Nothing is trained, tuned or fitted on the images that it is scored on."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_core.adjustment import adjustment_of
from sgg_core.data.dataset import Dataset
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.models.card import pack
from sgg_core.models.store import find_model
from sgg_core.runs.from_model import model_run
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.tuning import best_on_validation
from sgg_core.simulation import simulate
from tests.generated import generated_trial, predictions_of

FITTED = ["adaptive", "train-est", "prior", "frontier"]


def predictions(seed, **options):
    trial = generated_trial(seed, images=60, ties=False, **options)
    return predictions_of(f"file {seed}", trial.scenes, trial.scores)


def with_other_labels(scenes, rows=True):
    width = len(scenes.vocabulary.predicates)
    return replace(scenes, predicates=np.where(rows, (scenes.predicates + 1) % width, scenes.predicates))


@pytest.fixture(scope="module")
def splits():
    return {
        split: simulate(images, seed)
        for seed, (split, images) in enumerate({"train": 200, "val": 40, "test": 40}.items())
    }


def renamed(scenes):
    return replace(scenes, image_ids=np.char.add("000", scenes.image_ids))


def moved(scenes):
    return replace(scenes, objects=replace(scenes.objects, xyxy=scenes.objects.xyxy / 2))


@pytest.mark.parametrize("disguise", [renamed, moved])
def test_test_figures_leave_out_trained_and_tuned_images_and_validation_figures_only_the_first(
    splits, disguise
):
    ids, box_hashes = splits["test"].image_ids, splits["test"].keys.box_hashes
    card = replace(find_model(), packed_trained_on=pack(ids[:7]), packed_tuned_on=pack(ids[7:10]))
    card = replace(card, training_box_hashes=box_hashes[:7], tuning_box_hashes=box_hashes[7:10])
    runs = {
        split: model_run(card, Dataset("copy", {split: disguise(splits["test"])}), "predcls")
        for split in ("test", "val")
    }
    test, validation = (run.evaluate(split=split).provenance for split, run in runs.items())
    assert (test.images, validation.images) == (30, 33)
    assert list(test.notes[:2]) == [
        "Left out 7 images that the model was trained on.",
        "Left out 3 images that the model was tuned on.",
    ]


def test_box_hashes_never_change_and_boxes_that_many_images_share_have_none(splits):
    assert generated_trial(1).scenes.keys.box_hashes.max() == 18350494522465785524
    assert (splits["val"].take(np.array([0, 1, 0])).keys.box_hashes != 0).tolist() == [False, True, False]


def test_settings_are_not_chosen_on_validation_images_that_are_also_test_images(splits):
    run = model_run(
        find_model(),
        Dataset("d", {"val": splits["val"], "test": splits["val"].take(np.arange(15))}),
        "predcls",
    )
    assert run.provenance("val").notes[0] == "Left out 15 images that are also in the test split."
    assert (len(run.scenes("val")), len(run.scenes("test"))) == (25, 15)


def test_scored_images_under_other_names_stay_out_of_the_training_counts(splits):
    trial = model_run(find_model(), Dataset("d", splits), "predcls").trial()
    half = np.arange(20)
    file = predictions_of("file", renamed(trial.scenes.take(half)), trial.scores.take(half))
    run = imported_run(replace(file, dataset=Dataset("d", {"train": trial.scenes})))
    assert run.counts.sum() == len(trial.scenes.predicates) - len(file.scenes.predicates)


def test_a_split_of_only_training_images_is_refused(splits):
    card = replace(find_model(), packed_trained_on=pack(splits["test"].image_ids))
    run = model_run(card, Dataset("seen", splits), "predcls")
    with pytest.raises(InputError, match=r"Nothing is left to score.*40 images"):
        run.evaluate().result()
    with pytest.raises(InputError, match="not on train"):
        run.evaluate(split="train")


def test_a_scored_image_that_is_also_in_the_training_split_is_not_fitted_on(splits):
    repeated = splits["train"].take(np.arange(20))
    run = model_run(find_model(), Dataset("overlap", splits | {"test": repeated}), "predcls")
    assert "(180 images" in run.evaluate("frontier").provenance.fitted_on


def test_neither_factors_nor_the_chosen_setting_depend_on_test_labels(splits):
    changed = splits | {"test": with_other_labels(splits["test"])}
    first, second = (model_run(find_model(), Dataset("d", each), "predcls") for each in (splits, changed))
    for method in [*FITTED, "dlfe"]:
        assert np.array_equal(first.evaluate(method).fitted.factors, second.evaluate(method).fitted.factors)
    assert best_on_validation(first.evaluate()) == best_on_validation(second.evaluate())


def test_without_a_training_split_a_model_uses_what_it_carries(splits):
    card = find_model()
    run = model_run(card, Dataset("only test", {"test": splits["test"]}), "predcls")
    assert run.evaluate("adaptive").provenance.fitted_on == card.evidence.source


def test_the_order_of_a_datasets_names_changes_no_figure(splits):
    names = splits["test"].vocabulary
    turned = Vocabulary(names.objects[::-1], names.predicates[::-1])
    other = {split: scenes.relabelled(turned) for split, scenes in splits.items()}
    first, second = (model_run(find_model(), Dataset("d", each), "predcls") for each in (splits, other))
    assert first.evaluate("frontier").result().to_dict() == second.evaluate("frontier").result().to_dict()


def test_a_vocabulary_that_does_not_fit_is_named():
    with pytest.raises(InputError, match=r"mine does not fit the model bundled.*'p0'"):
        model_run(find_model(), Dataset("mine", {"test": generated_trial(0).scenes}), "predcls")


@pytest.mark.parametrize("method", FITTED)
def test_a_cross_fitted_image_never_shapes_its_own_adjustment(method):
    file = predictions(1)
    changed = replace(file, scenes=with_other_labels(file.scenes, file.scenes.triplet_images == 0))
    first, second = (imported_run(each).evaluate(method) for each in (file, changed))
    same = [
        np.array_equal(*(adjustment_of(e.fitted, image).factors for e in (first, second)))
        for image in range(60)
    ]
    assert same[0]
    assert not all(same)
    assert first.provenance.cross_fitted


def test_a_file_to_fit_on_loses_the_images_that_are_scored():
    file = predictions(1)
    half = predictions_of("half", file.scenes.take(np.arange(30)), file.scores.take(np.arange(30)))
    assert set(imported_run(half, file).scenes("val").image_ids).isdisjoint(half.scenes.image_ids)
    for same_images in (file, replace(file, scenes=moved(file.scenes))):
        with pytest.raises(InputError, match="Every image of the file to fit on"):
            imported_run(file, same_images)


def test_a_file_to_fit_on_must_have_the_same_mode_and_predicates():
    with pytest.raises(InputError, match="is SGCls, but"):
        imported_run(predictions(1), predictions(2, mode="sgcls"))
    with pytest.raises(InputError, match="different predicates"):
        imported_run(predictions(1), predictions(2, predicates=6))


def test_imported_scores_take_counts_and_zero_shot_from_the_dataset_or_go_without():
    file, training = predictions(1), generated_trial(200, images=4).scenes
    alone, with_data = (
        imported_run(file),
        imported_run(replace(file, dataset=Dataset("d", {"train": training}))),
    )
    assert "zR@100" not in alone.evaluate().result().metrics
    assert "zR@100" in with_data.evaluate().result().metrics
    assert (with_data.counts == training.predicate_counts).all()
    assert not with_data.evaluate("prior").provenance.cross_fitted


def test_imported_scores_get_neither_dlfe_nor_tde_nor_a_choice_on_test_images():
    run = imported_run(predictions(1))
    for method, reason in ("dlfe", "Use Train-Est"), ("tde", "needs the logits"):
        with pytest.raises(InputError, match=reason):
            run.evaluate(method)
    with pytest.raises(InputError, match="no validation images"):
        best_on_validation(run.evaluate())


def resized(scenes, by):
    objects = replace(scenes.objects, xyxy=(scenes.objects.xyxy * np.tile(by, 2)).round().astype(np.float32))
    return replace(scenes, sizes=(scenes.sizes * by).round().astype(np.float32), objects=objects)


@pytest.mark.parametrize("by", [(2, 2), (0.61, 0.61), (1.3, 0.8)])
@pytest.mark.parametrize("disguise", [renamed, lambda scenes: scenes])
def test_an_image_is_known_at_any_size_and_under_any_name(splits, disguise, by):
    assert disguise(resized(splits["test"], by)).among(splits["test"].keys).all()


def test_another_photo_of_the_same_name_and_another_shape_is_another_image(splits):
    namesakes = replace(resized(splits["val"], (5, 1)), image_ids=splits["test"].image_ids)
    assert not namesakes.among(splits["test"].keys).any()
    assert not simulate(5000, 7).among(simulate(5000, 8).keys).any()


def test_a_file_without_splits_is_scored_whole_unless_the_model_was_trained_on_its_drawn_split(splits):
    drawn = Dataset("one file", splits, file_order=np.arange(280))
    assert len(model_run(find_model(), drawn, "predcls").scenes()) == 280
    card = replace(find_model(), packed_trained_on=pack(splits["train"].image_ids))
    assert len(model_run(card, drawn, "predcls").scenes()) == 40
