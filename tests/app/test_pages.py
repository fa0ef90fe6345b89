import json

import plotly.graph_objects as go
import pytest

from sgg_app import launch
from sgg_app.state.navigation import PAGES
from sgg_app.widgets import ui
from sgg_core import open_run, save_predictions
from sgg_core.debias import METHODS
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import best_on_validation
from tests.app_support import SMALL, open_page
from tests.generated import generated_trial

ANALYSES = [name for name in PAGES if name not in ("photo", "data", "train", "published")]
MARKUP = "![x](http://127.0.0.1:9/x) <b>__y__</b>"


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def charts(app):
    """Each is also put through Plotly's own checks, which the app skips."""
    return [go.Figure(json.loads(chart.proto.spec)) for chart in app.get("plotly_chart")]


def text_of(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption, *app.info, *app.error])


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
    assert app.slider(key="alpha").disabled
    assert "![x]" not in text_of(app)
    assert not any("<b>__y" in chart.layout.to_json() for chart in charts(app))


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("long_tail", {"counts": "Objects", "log": "true"}),
        ("long_tail", {"counts": "Triplets"}),
        ("confusion", {"side": "Change", "unit": "Counts"}),
        ("label_frequency", {"view": "Recall gained", "method": "DLFE"}),
        ("cost", {"view": "Share of the top k", "constraint": "false"}),
        ("tune", {"factor": "on", "rank": "1"}),
    ],
)
def test_the_address_opens_another_view(monkeypatch, name, query):
    assert charts(open_page(monkeypatch, name, **query)) != charts(open_page(monkeypatch, name))


def test_tune_opens_on_tscm_and_follows_the_sliders(monkeypatch):
    app = open_page(monkeypatch, "tune")
    assert (app.slider(key="alpha").value, app.slider(key="beta").value) == (5, 3)
    for alpha, beta in (5, 3), (5, 1), (0, 6):
        app.slider(key="alpha").set_value(alpha)
        app.slider(key="beta").set_value(beta).run()
        expected = open_run(SMALL.data, alpha=alpha).evaluate("adaptive", beta=beta).headline
        assert metrics(app) == {f"{name}@100": f"{value:.1f}" for name, value in expected.items()}


def test_simulated_figures_stand_beside_the_cards_real_ones(monkeypatch):
    real = open_run(SMALL.data, alpha=5).card.figures[
        "adaptive beta=3 tail_weight=0.5 bounds=weighted readout=softmax"
    ]
    assert f"**{real['mR@100']:.1f}**" in text_of(open_page(monkeypatch, "tune"))
    assert "On real data" not in text_of(open_page(monkeypatch, "tune", k=7))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_chosen(monkeypatch, method):
    app = open_page(monkeypatch, "tune", method=METHODS[method].label, k=20, constraint="false")
    expected = open_run(SMALL.data, alpha=5).evaluate(method, k=20, graph_constraint=False)
    assert metrics(app)["ng-mR@20"] == f"{expected.headline['mR']:.1f}"
    assert len(charts(app)) >= 4


def test_the_button_moves_the_sliders_to_the_best_setting_on_validation(monkeypatch):
    app = open_page(monkeypatch, "tune", method="Frontier", tail_weight=0)
    next(button for button in app.button if "best setting" in button.label).click().run()
    best = best_on_validation(open_run(SMALL.data, alpha=5).evaluate("frontier"), any_method=False)
    assert app.slider(key="tail_weight").value == best.setting.values["tail_weight"] > 0
    assert "Chosen on validation" in text_of(app)


def test_a_pinned_baseline_is_in_the_address_and_holds_on_other_pages(monkeypatch):
    app = open_page(monkeypatch, "compare")
    next(button for button in app.button if "Pin" in button.label).click().run()
    assert metrics(app)["Change in mR@100"] == "+0.0"
    token = app.query_params["baseline"]
    elsewhere = open_page(monkeypatch, "tune", baseline=token if isinstance(token, str) else token[0])
    assert {metric.delta for metric in elsewhere.metric} == {"+0.0"}


@pytest.mark.parametrize(
    "token", ["{", '["/etc","bundled",0,null,"none"]', '["simulated","bundled",0,null,"prior tau=x"]']
)
def test_a_stale_or_mistyped_pin_is_passed_over(monkeypatch, token):
    assert metrics(open_page(monkeypatch, "tune", baseline=token)) == metrics(open_page(monkeypatch, "tune"))


def test_kept_rows_gather_in_the_report(monkeypatch):
    app = open_page(monkeypatch, "report")
    next(button for button in app.button if "Keep" in button.label).click().run()
    app.selectbox(key="method").set_value("prior").run()
    assert app.dataframe[0].value["Method"].str[:4].tolist() == ["No a", "TsCM", "Prio"]


def test_the_gallery_counts_what_its_filters_leave(monkeypatch):
    scenes = open_run(SMALL.data).scenes("test")
    count = scenes.predicate_counts[scenes.vocabulary.predicates.index("has")]
    assert f"**{count:,}** triplets" in text_of(open_page(monkeypatch, "gallery", predicate="has", page=2))
    assert "No triplet fits" in text_of(open_page(monkeypatch, "gallery", photo="true"))


def test_a_method_that_cannot_apply_says_why(monkeypatch, imported):
    assert (
        "record made during training"
        in open_page(monkeypatch, "tune", imported, method="DLFE").error[0].value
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
    assert served["client.showErrorDetails"] == "none"
