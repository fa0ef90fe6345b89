"""Tune and its background positions, without a browser."""

import json
import time

import numpy as np
import pytest

from sgg_app import routes as route
from sgg_app.widgets.downloads import file_stem
from sgg_core import Comparison, Report, Setting, best_on_validation, method, open_run
from sgg_core.debias import METHODS
from sgg_core.reports import html
from sgg_core.reports import positions as library
from sgg_core.reports.positions import Positions
from sgg_core.reports.sliders import alpha_slider, parameter_sliders
from sgg_core.runs.spec import RunSpec
from tests.app_support import SMALL, open_page
from tests.live.support import live_data, shown, sliders


def evaluation(alpha, beta=3, tail_weight=0.5):
    return open_run(SMALL.data, alpha=alpha).evaluate("tscm", beta=beta, tail_weight=tail_weight)


def tiles(evaluation):
    return {evaluation.metric_name(name): f"{value:.1f}" for name, value in evaluation.headline.items()}


@pytest.fixture
def positions():
    def compare(values):
        if values["beta"] == 9:
            raise ZeroDivisionError
        return Comparison(open_run(SMALL.data, alpha=0).evaluate(), evaluation(**values))

    return Positions([alpha_slider([0, 5], 5), *parameter_sliders(Setting.of("tscm"))], compare)


def finish(positions, *held):
    while missing := positions.missing(*held):
        for lane, jobs in missing.items():
            positions.take_turn(lane, jobs).result()
    return [item for item in positions.found if "curve" not in item]


def test_the_held_slider_comes_first_and_nearest_first_and_every_position_is_right(positions):
    assert not positions.found  # nothing runs unasked
    found = finish(positions, "beta", 6)
    betas = [item["at"]["beta"] for item in found if item["at"]["alpha"] == 5][:11]
    assert betas == [6, 5, 7, 4, 8, 3, 9, 2, 10, 1, 0]
    assert len({tuple(item["at"].values()) for item in found}) == 11 + 20 + 1
    for item in found:
        if item["at"]["beta"] == 9:
            assert "after" not in item
        else:
            headline = evaluation(**item["at"]).headline
            assert [item["after"][name] for name in headline] == [round(v, 1) for v in headline.values()]


def test_other_alphas_of_large_scores_wait_until_alpha_is_reached_for(monkeypatch, request):
    monkeypatch.setattr(library, "SMALL_SCORES", 0)
    positions = request.getfixturevalue("positions")
    assert {item["at"]["alpha"] for item in finish(positions, "beta")} == {5}
    assert {item["at"]["alpha"] for item in finish(positions, "alpha")} == {0, 5}


def test_a_page_goes_first_but_a_long_one_holds_up_only_what_nobody_reached_for(monkeypatch):
    cases = [("parameters", None), ("alpha", "alpha"), ("alpha", "beta")]
    monkeypatch.setattr(route, "_pages", {})
    with route.page_at_work():
        assert [route._may_start(*case) for case in cases] == [False, False, False]
        monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + route.RIGHT_OF_WAY + 1)
        assert [route._may_start(*case) for case in cases] == [True, True, False]
    assert all(route._may_start(*case) for case in cases)


def test_tune_opens_on_tscm_and_shows_what_its_address_says(monkeypatch):
    app = open_page(monkeypatch, "tune")
    assert shown(app) == tiles(evaluation(5))
    real = evaluation(5).run.card.figures[evaluation(5).setting.key]["mR@100"]
    assert f"mR {real:.1f}" in live_data(app)["position"]["real"]

    app = open_page(monkeypatch, "tune", alpha=0, beta=6, tail_weight=0.33)
    assert shown(app) == tiles(evaluation(0, 6, 0.33))
    assert sliders(app)["tail_weight"]["stops"][6:9] == [0.3, 0.33, 0.35]
    assert sliders(open_page(monkeypatch, "tune", bounds="eq26"))["tail_weight"]["disabled"]


def test_tune_says_that_an_alpha_is_derived(monkeypatch):
    app = open_page(monkeypatch, "tune", alpha=5, populations="context")
    assert "α 5 (derived, context populations)" in live_data(app)["position"]["caption"]


def test_the_best_setting_includes_alpha_and_its_address_is_true(monkeypatch):
    app = open_page(monkeypatch, "tune", method="prior", alpha=5, tau=0)
    next(button for button in app.button if button.label == "Pick the best setting").click().run()
    best = best_on_validation(evaluation(5).but(Setting.of("prior")), "F", False, SMALL)
    assert best.alpha != 5
    expected = tiles(open_run(SMALL.data, alpha=best.alpha).evaluate(best.setting))
    assert shown(app) == shown(open_page(monkeypatch, "tune", **app.query_params)) == expected
    assert any(f"F@100 {best.recalls['F']:.1f}" in caption.value for caption in app.caption)


def test_tde_leaves_the_chart_of_before_any_adjustment_alone(monkeypatch):
    def last_chart(name):
        return open_page(monkeypatch, "tune", method=name).get("plotly_chart")[-1].proto.spec

    assert last_chart("tde") == last_chart("none")


def test_a_users_method_gets_its_slider_and_curve_in_the_report():
    @method(power=(0.5, 1.5))
    def sharper(pairs, power=1.0):
        assert power != 0.55
        return pairs.scores**power / (1 + np.arange(pairs.scores.shape[1]))

    run = open_run(SMALL.data, alpha=0)
    view = html._live_view(Report.of([run.evaluate(), run.evaluate(sharper, power=0.77)]))
    position = next(item for item in view["found"] if item["at"] == {"power": 1.5})
    assert position["after"]["R"] == round(run.evaluate(sharper, power=1.5).headline["R"], 1)
    assert {"at": {"power": 0.55}} in view["found"]
    assert 0.77 in view["sliders"][0]["stops"] and "sharper" in [
        item.get("curve", "").lower() for item in view["found"]
    ]


def test_tune_names_a_plugins_failing_value_and_tries_it_once(monkeypatch):
    tried = []

    @method(power=(0, 2, 0.5))
    def fragile(pairs, power=1.0):
        tried.append(power)
        return pairs.scores ** (1 / power)

    monkeypatch.setitem(METHODS, "fragile", Setting.of(fragile).method)
    app = open_page(monkeypatch, "tune").run()
    assert "Fragile fails at 1 of its settings" in app.warning[0].value and tried.count(0) == 1


def test_a_download_is_named_for_its_model_split_and_setting():
    derived = open_run(SMALL.data, alpha=2, populations="context").evaluate("prior", tau=0.25, split="val")
    assert file_stem(derived) == "bundled-alpha2-derived-context-simulated-val-predcls-prior-tau0.25"


def test_a_triplet_list_has_no_alpha_and_shows_its_fair_values_too(monkeypatch, tmp_path):
    def triplet(predicate, edge):
        boxes = {"subject_box": [0, 0, edge, 100], "object_box": [200, 0, 300, 100]}
        return {"subject": "man", "predicate": predicate, "object": "horse"} | boxes

    def write(name, *triplets):
        (tmp_path / name).write_text(json.dumps([{"image": "a.jpg", "triplets": triplets}]))
        return str(tmp_path / name)

    data = write("test.json", triplet("riding", 100), triplet("near", 100))
    guesses = write("guesses.json", triplet("near", 100), triplet("riding", 99))
    app = open_page(monkeypatch, "tune", RunSpec(data, predictions=guesses))
    assert shown(app)["R@100"] == "100.0" and sliders(app)["alpha"]["disabled"]
    assert "P@all **100.0**" in app.info[0].value and "fair-R@100 **50.0**" in app.info[0].value
