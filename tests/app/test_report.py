from sgg_app.state.view import KeptRow
from sgg_core import open_run, save_predictions
from sgg_core.runs.opening import import_run
from sgg_core.runs.tuning import best_on_validation
from tests.app_support import SMALL, open_page, press
from tests.generated import generated_trial


def column(app, name):
    return app.dataframe[0].value[name].tolist()


def methods(app):
    return [label[:4] for label in column(app, "Method")]


def test_rows_are_kept_moved_and_removed(monkeypatch):
    app = open_page(monkeypatch, "report")
    for method in "prior", "frontier":
        press(app, "Keep this row").selectbox(key="method").set_value(method).run()
    assert methods(app) == ["No a", "TsCM", "Prio", "Fron"]
    assert methods(app.button(key="row-up-1").click().run()) == ["No a", "Prio", "TsCM", "Fron"]
    assert methods(app.button(key="row-remove-0").click().run()) == ["No a", "TsCM", "Fron"]
    assert methods(open_page(monkeypatch, "report", **app.query_params)) == methods(app)


def test_a_row_keeps_its_split_and_its_baseline(monkeypatch):
    pin = KeptRow(SMALL.data, "bundled", 0, None, "prior tau=0.5").token
    app = press(open_page(monkeypatch, "report", split="val", baseline=pin), "Keep this row")
    app = open_page(monkeypatch, "report", kept=app.query_params["kept"], current="false", columns="mR@100")
    expected = [
        open_run(SMALL.data, alpha=alpha).evaluate(method, split="val").headline["mR"]
        for alpha, method in [(0, "prior"), (5, "adaptive")]
    ]
    assert [cell.rstrip("↑↓") for cell in column(app, "mR@100")] == [f"{value:.1f}" for value in expected]


def test_a_setting_that_cannot_be_evaluated_cannot_be_kept(monkeypatch):
    kept = KeptRow(SMALL.data, "bundled", 0, None, "prior tau=0.5").token
    app = open_page(monkeypatch, "report", method="tde", populations="context", kept=kept)
    assert app.error and app.main.button[0].label == "Keep this row" and app.main.button[0].disabled
    assert methods(app) == ["No a", "Prio"]


def test_a_tuned_row_has_the_best_setting_on_validation(monkeypatch):
    app = press(
        open_page(monkeypatch, "report", method="prior", current="false", columns="F@100"), "Keep this row"
    )
    app.checkbox(key="row-tuned-0").check().run()
    start = open_run(SMALL.data, alpha=5).evaluate("prior")
    best = start.but(best_on_validation(start, any_method=False).setting)
    assert column(app, "F@100")[1].startswith(f"{best.headline['F']:.1f}")


def test_one_models_three_modes_share_a_row(monkeypatch, home, tmp_path):
    modes = "predcls", "sgcls", "sgdet"
    for mode in modes:
        trial = generated_trial(1, mode, images=30)
        save_predictions(tmp_path / f"{mode}.npz", trial.scores, trial.scenes)
        import_run(tmp_path / f"{mode}.npz", mode, None, None)
    kept = [KeptRow("", f"{mode} (imported)", 0, None, "prior tau=0.5", name="Mine").token for mode in modes]
    app = open_page(
        monkeypatch, "report", model="sgdet (imported)", kept=kept, current="false", columns="R@50"
    )
    assert column(app, "Model") == ["Mine", "Mine"]
    assert len(app.dataframe[0].value.columns) == 2 + len(modes)
