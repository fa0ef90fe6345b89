"""The bundled models' figures on real data, and the simulator's likeness to them."""

import numpy as np
import pytest

from sgg_core import open_dataset, open_run
from sgg_core.analysis.confusion import confusion_held
from sgg_core.debias.populations import Populations
from sgg_core.runs.fitting import fitting_for, scored_fitting
from tests.support import DATA, SLICE, needs_data

pytestmark = needs_data
SETTINGS = [
    (0, "none", {}),
    (5, "adaptive", {"beta": 3}),
    (0, "dlfe", {}),
    (0, "frontier", {"tail_weight": 0.6}),
]


def evaluations(data):
    return [open_run(data, alpha=alpha).evaluate(method, **values) for alpha, method, values in SETTINGS]


def test_the_bundled_models_debias_the_slice():
    found = [[each.headline["R"], each.headline["mR"]] for each in evaluations(SLICE)]
    assert np.array(found) == pytest.approx(
        np.array([[68.8, 19.8], [60.5, 33.0], [55.9, 29.3], [60.4, 37.5]]), abs=0.15
    )


@pytest.mark.parametrize("alpha", range(1, 11))
def test_a_derived_alpha_gives_what_training_with_it_gave(alpha):
    trained, derived = open_run(SLICE, alpha=alpha).card, open_run(SLICE).at_alpha(alpha, "psi").evaluate()
    for name in ("R", "mR"):
        assert derived.headline[name] == pytest.approx(trained.figures["none"][f"{name}@100"], abs=1)


def test_context_populations_hold_the_mistakes_and_raise_mean_recall():
    plain = open_run(SLICE).evaluate()
    assert confusion_held(plain.run, plain, 5, "context")["held"].mean() > 75
    assert (
        open_run(SLICE, alpha=5, populations="context").evaluate().headline["mR"] > plain.headline["mR"] + 4
    )


def test_the_bundled_populations_are_their_own_on_any_dataset():
    own = Populations.of(open_dataset(SLICE).split("train")).members(5)
    assert (open_run("simulated:1500", alpha=5).populations.members(5) == own).all()


def test_the_cards_hold_what_is_measured():
    for evaluation in evaluations(SLICE):
        figures = evaluation.run.card.figures[evaluation.setting.key]
        assert {name: figures[f"{name}@100"] for name in evaluation.headline} == pytest.approx(
            evaluation.headline, abs=0.3
        )


def test_simulated_scenes_answer_the_sliders_as_real_ones_do():
    for simulated, real in zip(evaluations("simulated"), evaluations(SLICE)):
        assert simulated.headline == pytest.approx(real.headline, abs=6)


def test_frontier_debiases_imported_predictions():
    run = open_run(predictions=DATA / "reference" / "predcls" / "eval_results.pytorch")
    before, after = run.evaluate().headline, run.evaluate("frontier", tail_weight=0.5).headline
    assert (after["mR"], before["R"] - after["R"]) == pytest.approx((42.0, 4.8), abs=0.15)


@pytest.mark.parametrize("method", ["adaptive", "train-est", "frontier"])
def test_what_a_model_carries_equals_a_fresh_fit_on_its_training_split(method):
    evaluation = open_run(SLICE, alpha=5).evaluate(method)
    fresh = scored_fitting(evaluation.run, "test", "softmax").fit(evaluation.setting)
    assert fitting_for(evaluation.run, evaluation.setting).evidence[0].examples is None
    assert evaluation.trial.outcome(fresh).headline(100) == pytest.approx(evaluation.headline, abs=0.02)
