import json

import numpy as np
import plotly.graph_objects as go
import pytest

from sgg_app import launch
from sgg_app.state import choices
from sgg_app.state.navigation import PAGES
from sgg_app.state.view import Pick
from sgg_app.widgets import ui
from sgg_core import Comparison, Gain, on_shared_images, open_run, save_predictions
from sgg_core.analysis.cost import predicate_costs
from sgg_core.debias import METHODS
from sgg_core.runs.spec import RunSpec
from tests.app_support import SMALL, metrics, open_page, text_of
from tests.generated import generated_trial
from tests.live.support import sliders
from tests.support import cli

ANALYSES = [name for name in PAGES if name not in ("photo", "own_graphs", "data", "train", "published")]
MARKUP = "![x](http://127.0.0.1:9/x) <b>__y__</b>"


def charts(app):
    return [go.Figure(json.loads(chart.proto.spec)) for chart in app.get("plotly_chart")]


@pytest.fixture
def imported(tmp_path):
    """Saved SGDet scores of a vocabulary with markup in it."""
    trial = generated_trial(1, "sgdet", images=40, names=(MARKUP, "b", "1"))
    save_predictions(tmp_path / "mine.npz", trial.scores, trial.scenes)
    return RunSpec(predictions=str(tmp_path / "mine.npz"))


@pytest.mark.parametrize("name", ANALYSES)
def test_each_page_opens_and_says_that_its_data_is_simulated(monkeypatch, name):
    app = open_page(monkeypatch, name)
    assert not app.error
    assert app.header
    assert ("Simulated scenes" in text_of(app)) == PAGES[name].shows_data
    for chart in charts(app) if PAGES[name].shows_data else ():
        assert chart.layout.title.text == "simulated data"


@pytest.mark.parametrize("name", ANALYSES)
def test_each_page_opens_on_imported_scores_and_keeps_names_as_text(monkeypatch, imported, name):
    app = open_page(monkeypatch, name, imported, predicate=MARKUP, focus=MARKUP)
    assert not app.error
    assert sliders(app)["alpha"]["disabled"] and "training annotations" in text_of(app)
    assert not any("<b>__y" in html.proto.body for html in app.get("html"))
    assert "![x]" not in text_of(app)
    assert not any("<b>__y" in chart.layout.to_json() for chart in charts(app))


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("long_tail", {"counts": "Objects", "log": "true"}),
        ("long_tail", {"counts": "Triplets"}),
        ("confusion", {"side": "Change", "unit": "Counts"}),
        ("label_frequency", {"view": "Recall gained", "method": "dlfe"}),
        ("compare", {"view": "Cost", "chart": "Share of the top k", "constraint": "false"}),
        ("compare", {"view": "Each predicate"}),
        ("tune", {"factor": "on", "rank": "1"}),
    ],
)
def test_the_address_opens_another_view(monkeypatch, name, query):
    assert charts(open_page(monkeypatch, name, **query)) != charts(open_page(monkeypatch, name))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_chosen_by_its_name(monkeypatch, method):
    app = open_page(monkeypatch, "misses", method=method, k=20, constraint="false")
    expected = open_run(SMALL.data, alpha=5).evaluate(method, k=20, graph_constraint=False)
    assert f"ng-mR@20 is {expected.headline['mR']:.1f}" in text_of(app)


def test_the_method_box_names_the_variant(monkeypatch):
    box = open_page(monkeypatch, "how_it_works", bounds="eq26").selectbox(key="method")
    assert "Eq. 26" in box.options[box.index]


def test_a_derived_alpha_says_so_and_offers_a_training_to_confirm_it(monkeypatch):
    assert "α 5 was **trained**" in text_of(open_page(monkeypatch, "misses"))
    app = open_page(monkeypatch, "misses", populations="context")
    assert "α 5 is **derived**" in text_of(app)
    expected = open_run(SMALL.data, alpha=5, populations="context").evaluate("adaptive").headline["mR"]
    assert f"mR@100 is {expected:.1f}" in text_of(app)
    assert "train-populations=context" in app.sidebar.get("page_link")[0].proto.query_string


def test_populations_stand_side_by_side(monkeypatch):
    app, run = open_page(monkeypatch, "populations", focus="wears"), open_run(SMALL.data, alpha=5)
    names = run.vocabulary.predicates
    for table, kind in zip(app.dataframe, ("psi", "context"), strict=True):
        members = run.populations_of(kind).members(5)[names.index("wears")]
        assert set(table.value["member"]) == {name for name, member in zip(names, members) if member}
    assert "*wears* is most often mistaken for *wearing*" in text_of(app)


def test_a_pinned_baseline_is_in_the_address_and_holds_on_other_pages(monkeypatch):
    app = open_page(monkeypatch, "compare")
    next(button for button in app.button if "Pin" in button.label).click().run()
    assert metrics(app)["Change in mR@100"] == "+0.0"
    token = app.query_params["baseline"]
    elsewhere = open_page(monkeypatch, "compare", view="Cost", baseline=token)
    assert "No triplet fits" in text_of(open_page(monkeypatch, "gallery", status="fixed", baseline=token))
    assert {metric.delta for metric in elsewhere.metric} == {"+0.0"}


@pytest.mark.parametrize(
    "token", ["{", '["/etc","bundled",0,null,"none"]', '["simulated","bundled",0,null,"prior tau=x"]']
)
def test_a_stale_or_mistyped_pin_is_named_and_passed_over(monkeypatch, token):
    app = open_page(monkeypatch, "gallery", status="fixed", baseline=token)
    assert app.warning
    comparison = Comparison(
        open_run(SMALL.data, alpha=0).evaluate(), open_run(SMALL.data, alpha=5).evaluate("tscm")
    )
    assert f"**{comparison.per_predicate()['fixed'].sum():,}** triplets" in text_of(app)


def test_compare_opens_with_the_verdict(monkeypatch):
    app, run = open_page(monkeypatch, "compare", alpha=0, method="dlfe"), open_run(SMALL.data, alpha=0)
    gain = Gain(Comparison(run.evaluate(), run.evaluate("dlfe")))
    assert gain.verdict in text_of(app)
    assert metrics(app)["mR over the frontier"] == f"{gain.over_frontier:+.1f}"
    app = open_page(monkeypatch, "compare", alpha=0, method="dlfe", view="Average precision")
    assert "No predicate's average precision moved" in text_of(app)


def test_every_metric_is_the_librarys(monkeypatch):
    table = open_page(monkeypatch, "compare", view="Every metric").dataframe[0].value.set_index("metric")
    expected = open_run(SMALL.data, alpha=5).evaluate("adaptive").result().metrics
    assert (table["after @50"]["F1"], table["after @20"]["ng-mR"]) == (
        expected["F1@50"],
        expected["ng-mR@20"],
    )


def test_the_gallery_counts_what_its_filters_leave(monkeypatch):
    scenes = open_run(SMALL.data).scenes("test")
    count = scenes.predicate_counts[scenes.vocabulary.predicates.index("has")]
    assert f"**{count:,}** triplets" in text_of(open_page(monkeypatch, "gallery", predicate="has", page=2))
    assert "No triplet fits" in text_of(open_page(monkeypatch, "gallery", photo="true"))


def test_a_method_that_cannot_apply_says_why(monkeypatch, imported):
    assert (
        "record made during training"
        in open_page(monkeypatch, "tune", imported, method="dlfe").error[0].value
    )


def test_a_damaged_file_is_named_and_visitors_do_not_see_its_folder(monkeypatch, imported, tmp_path):
    file = tmp_path / "mine.npz"
    file.write_bytes(file.read_bytes()[:300])
    assert ui.plain(file) in open_page(monkeypatch, "tune", imported).error[0].value
    for_visitors = open_page(monkeypatch, "tune", imported, address="0.0.0.0").error[0].value
    assert for_visitors.startswith(ui.plain("mine.npz"))


def test_the_server_is_private_unless_a_host_is_named():
    private, served = launch.server_config(), launch.server_config("0.0.0.0")
    assert (private["server.address"], private["server.allowedHosts"]) == (
        "127.0.0.1",
        ["127.0.0.1", "localhost"],
    )
    assert private["browser.gatherUsageStats"] is served["browser.gatherUsageStats"] is False
    assert private["client.showErrorDetails"] == served["client.showErrorDetails"] == "none"


def test_mean_precision_is_over_the_predicates_that_both_sides_predict(monkeypatch):
    app = open_page(monkeypatch, "compare", view="Cost", method="prior", alpha=0)
    run = open_run(SMALL.data, alpha=0)
    old, new = (predicate_costs(run.evaluate(method)) for method in ("none", "prior"))
    both = (old["predicted"] > 0) & (new["predicted"] > 0)
    was, now = (100 * (side["right"] / side["predicted"])[both].mean() for side in (old, new))
    tile = next(each for each in app.metric if each.label == "Mean precision")
    assert both.sum() < (new["predicted"] > 0).sum()
    assert (tile.value, tile.delta) == (f"{now:.1f}%", f"{now - was:+.1f}")
    assert f"over the {both.sum()} of 50 predicates" in text_of(app)


def test_the_protocol_in_the_sidebar_counts_on_every_page(monkeypatch):
    app = open_page(monkeypatch, "misses", protocol="vrd", pair_limit=10, match="union")
    expected = open_run(SMALL.data, alpha=5, protocol="vrd", pair_limit=10, match="union").evaluate(
        "adaptive"
    )
    assert f"R@100 is {expected.headline['R']:.1f}" in text_of(app)
    app.selectbox(key="protocol").select("open-images").run()
    expected = open_run(SMALL.data, alpha=5, protocol="open-images").evaluate("adaptive")
    assert f"R@100 is {expected.headline['R']:.1f}" in text_of(app)
    tune = open_page(monkeypatch, "tune", protocol="open-images")
    assert f"**{expected.own_metrics['score_wtd']:.1f}**" in text_of(tune)
    assert r"cannot show protocol\=oi" in text_of(open_page(monkeypatch, "misses", protocol="oi"))


def test_a_pinned_baseline_that_has_all_of_a_runs_images_holds_on_every_page(monkeypatch, home, tmp_path):
    trial, images = open_run(SMALL.data, alpha=5).trial(), np.arange(100)[::-1]
    save_predictions(path := tmp_path / "mine.npz", trial.scores.take(images), trial.scenes.take(images))
    assert not cli("data", "import", path, "--data", SMALL.data, "--name", "mine").exit_code
    token = Pick(SMALL.data, "bundled", 0, None, "none").token
    view = {"model": "mine" + choices.IMPORTED, "method": "prior", "subset": "true", "baseline": token}
    after = open_run(predictions="mine", subset=True).evaluate("prior")
    fixed = Comparison(*on_shared_images(open_run(SMALL.data, alpha=0).evaluate(), after)).per_predicate()[
        "fixed"
    ]
    text = text_of(open_page(monkeypatch, "gallery", status="fixed", **view))
    assert f"**{fixed.sum():,}** triplets" in text and "**Before**: bundled" in text
