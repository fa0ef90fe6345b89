"""The bundled models' figures on real data, and the simulator's likeness to them."""

import pytest

from sgg_core import open_run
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
    plain, tscm, dlfe, frontier = (evaluation.headline for evaluation in evaluations(SLICE))
    assert plain["R"] >= 67.5
    assert tscm["R"] >= 56
    assert tscm["mR"] >= 29
    assert dlfe["mR"] >= plain["mR"] + 7
    assert frontier["F"] >= 43.5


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
    assert after["mR"] >= 35
    assert after["R"] >= before["R"] - 6


@pytest.mark.parametrize("method", ["adaptive", "train-est", "frontier"])
def test_what_a_model_carries_equals_a_fresh_fit_on_its_training_split(method):
    evaluation = open_run(SLICE, alpha=5).evaluate(method)
    fresh = evaluation.run.scored_fitting("test", "softmax").fit(evaluation.setting)
    assert evaluation.run.fitting(evaluation.setting).evidence[0].examples is None
    assert evaluation.trial.outcome(fresh).headline(100) == pytest.approx(evaluation.headline, abs=0.02)
