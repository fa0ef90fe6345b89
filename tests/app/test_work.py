"""What is stored, removed and trained, as the pages see it."""

import threading
import time
from types import SimpleNamespace

import pytest

from sgg_app.state import waiting
from sgg_app.state.view import Pick
from sgg_app.widgets import training
from sgg_core import open_run, save_predictions
from sgg_core.catalog import training_jobs
from sgg_core.catalog.datasets import add_dataset, open_dataset
from sgg_core.catalog.imports import remove_run
from sgg_core.catalog.inventory import remove_dataset
from sgg_core.catalog.training_jobs import Order, Status
from sgg_core.models.card import Epoch
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from sgg_core.runs.opening import import_run
from sgg_core.runs.spec import RunSpec
from sgg_core.support import background
from sgg_core.support.progress import meter, reporting_to
from tests.app_support import open_page, press, text_of
from tests.formats import writers
from tests.generated import generated_trial
from tests.live.support import sliders
from tests.models.support import tiny
from tests.support import cli

TINY = RunSpec(data="simulated:60")
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def saved(tmp_path):
    def save(name, seed):
        trial = generated_trial(seed, images=30)
        save_predictions(tmp_path / name, trial.scores, trial.scenes)
        return tmp_path / name

    return save


@pytest.fixture
def started(monkeypatch):
    orders = []
    monkeypatch.setattr(training, "start_job", orders.append)
    monkeypatch.setattr(training_jobs, "_latest", None)
    return orders


@pytest.fixture
def held(monkeypatch):
    """A job finishes no epoch, and runs until it is cancelled."""

    def train_for_ever(*_):
        with meter() as report:
            while True:
                report("Training", 0)
                time.sleep(0.01)

    monkeypatch.setattr(background, "in_process", train_for_ever)
    monkeypatch.setattr(training_jobs, "_latest", None)
    yield
    if job := training_jobs.latest_job():
        job.cancel()


def field(app, label, nth=0):
    return [each for each in [*app.text_input, *app.number_input] if each.label.startswith(label)][nth]


def test_a_second_import_is_not_fitted_on_the_first_ones_file(monkeypatch, saved):
    app = open_page(monkeypatch, "data", TINY)
    field(app, "Or a file", 1).set_value(str(saved("a-val.npz", 2)))
    for name, seed in ("a", 1), ("b", 3):
        field(app, "Or a file").set_value(str(saved(f"{name}.npz", seed)))
        field(app, "Name").set_value(name)
        assert press(app, "Import").success
        assert not any(each.value for each in app.main.text_input)
    first, second = (open_run(predictions=name).evaluate("train-est").provenance for name in "ab")
    assert (first.cross_fitted, second.cross_fitted) == (False, True)


def test_a_second_dataset_keeps_all_its_predicates(monkeypatch, tmp_path):
    writers.coco(tmp_path / "scenes", train=writers.some_graphs(20), test=writers.some_graphs(5, 500))
    app = open_page(monkeypatch, "data", TINY, **{"data-view": "Add a dataset"})
    field(app, "Commonest predicates").set_value(1)
    for name in "few", "all":
        field(app, "Or a file").set_value(str(tmp_path / "scenes"))
        field(app, "Name").set_value(name)
        assert press(app, "Add").success
    assert len(open_dataset("few").vocabulary.predicates) == 1
    assert open_dataset("all").vocabulary == open_dataset(tmp_path / "scenes").vocabulary


def test_a_tab_says_that_its_run_is_gone(monkeypatch, saved):
    import_run(saved("a.npz", 1), "a", None, None)
    app = open_page(monkeypatch, "misses", TINY, model="a (imported)")
    assert not app.error
    remove_run("a")
    assert "The run a is gone" in app.run().error[0].value
    assert app.selectbox(key="model").options[0] == "a (imported) (gone)"


def test_a_pin_outlives_a_dataset_that_it_never_used(monkeypatch, saved, tmp_path):
    writers.coco(tmp_path / "scenes", test=writers.some_graphs(5))
    add_dataset(tmp_path / "scenes", "other")
    import_run(saved("a.npz", 1), "a", None, None)
    app = press(
        open_page(monkeypatch, "compare", TINY, data="other", model="a (imported)"),
        "Pin this as the baseline",
    )
    naming_it = Pick("other", "a (imported)", 0, None, "prior tau=0.5").token
    remove_dataset("other")
    for token in app.query_params["baseline"], naming_it:
        app = open_page(monkeypatch, "compare", TINY, model="a (imported)", baseline=token)
        assert not (app.error or any("pinned" in each.value for each in app.warning))
        assert "No adjustment" not in app.main.caption[0].value


@pytest.mark.parametrize("page", ["tune", "long_tail", "gallery", "train"])
def test_a_dataset_with_only_a_test_split_and_its_own_names(monkeypatch, tmp_path, page):
    writers.coco(tmp_path / "scenes", test=writers.some_graphs(5))
    app = open_page(monkeypatch, page, RunSpec(data=str(tmp_path / "scenes")))
    assert not app.error
    assert ("Import your own model" in text_of(app)) == (page != "long_tail")


@pytest.mark.parametrize(("recipe", "moves"), [(tiny(loss="focal"), False), (Recipe("frequency"), True)])
def test_alpha_moves_or_says_why_not(monkeypatch, recipe, moves):
    train(open_dataset(TINY.data), "mine", recipe)
    app = open_page(monkeypatch, "misses", TINY, model="mine")
    assert sliders(app)["alpha"]["disabled"] != moves
    assert ("another loss" in text_of(app)) != moves
    app = open_page(monkeypatch, "misses", TINY, model="mine", alpha=3)
    assert bool(app.error) != moves
    assert 0 in sliders(app)["alpha"]["stops"] and not sliders(app)["alpha"]["disabled"]


def stopped_after_two_epochs(name, source=TINY.data):
    def interrupt(history):
        if len(history) == 2:
            raise KeyboardInterrupt

    recipe = tiny(backbone="motifs", epochs=3)
    with pytest.raises(KeyboardInterrupt):
        train(open_dataset(source), name, recipe, interrupt, source)
    return recipe


def test_train_resumes_and_fills_its_form_from_a_stored_model(monkeypatch, started):
    dataset, recipe = open_dataset(TINY.data), stopped_after_two_epochs("stopped")
    train(dataset, "whole", recipe)
    app = press(open_page(monkeypatch, "train", TINY), "Resume")
    app.selectbox("train-family").select("whole").run()
    assert app.selectbox("train-backbone").value == "motifs"
    app.slider("train-alpha").set_value(4).run()
    press(app, "Train")
    assert started == [Order(TINY.data, "stopped", (recipe,)), Order(TINY.data, "whole", (recipe.at(4),))]


def test_a_training_is_followed_and_cancelled_with_an_imported_run_in_the_sidebar(monkeypatch, saved, held):
    stopped_after_two_epochs("stopped")
    import_run(saved("a.npz", 1), "a", None, None)
    app = press(open_page(monkeypatch, "train", TINY, model="a (imported)"), "Resume")
    assert app.get("progress") and app.get("plotly_chart") and not app.info
    assert "can resume it" in press(app, "Cancel the training").warning[0].value


def test_a_cancel_in_the_first_epoch_promises_no_resume(monkeypatch, held):
    app = press(press(open_page(monkeypatch, "train", TINY), "Train"), "Cancel the training")
    assert "would start anew" in app.warning[0].value and "resume" not in text_of(app).lower()


def test_discard_asks_first(monkeypatch, started):
    stopped_after_two_epochs("stopped")
    app = open_page(monkeypatch, "train", TINY)
    (question,) = app.get("popover")
    assert "2 of 3 epochs" in question.markdown[0].value and training_jobs.unfinished()
    assert [each.label for each in app.button if "Discard" in each.label] == [question.button[0].label]
    press(app, "Discard them")
    assert not training_jobs.unfinished() and not app.get("popover")


def test_removing_a_dataset_names_the_trainings_that_need_it(monkeypatch, tmp_path, held):
    writers.coco(tmp_path / "scenes", train=writers.some_graphs(20), test=writers.some_graphs(5, 500))
    add_dataset(tmp_path / "scenes", "mine")
    stopped_after_two_epochs("stopped", "mine")
    stopped_after_two_epochs("elsewhere")
    job = training_jobs.start_job(Order("mine", "running", (tiny(),)))
    app = open_page(monkeypatch, "data", TINY, **{"data-view": "Stored"})
    warning = app.main.selectbox[0].select("mine").run().warning[0].value
    assert "of stopped" in warning and "of running" in warning and "elsewhere" not in warning
    job.cancel()
    assert "training of stopped, α 0 needs it" in cli("data", "remove", "dataset", "mine").stdout


def test_a_removed_model_is_not_called_trained(monkeypatch):
    order, done = Order(TINY.data, "removed", (Recipe(),)), Status("done", "", 1, None, {})
    monkeypatch.setattr(training_jobs, "_latest", SimpleNamespace(order=order, running=False, status=done))
    app = open_page(monkeypatch, "train", TINY)
    assert not app.success


def test_the_curves_of_real_data_are_not_stamped_as_simulated(monkeypatch):
    status = Status("cancelled", "", 0.5, None, {0: [Epoch(1.0, {})]})
    job = SimpleNamespace(order=Order("vg150", "real", (Recipe(),)), running=False, status=status)
    monkeypatch.setattr(training_jobs, "_latest", job)
    assert "simulated data" not in open_page(monkeypatch, "train", TINY).get("plotly_chart")[0].proto.spec


def test_work_outlives_the_page_that_waited_for_it():
    release, calls = threading.Event(), []

    def work():
        calls.append(1)
        release.wait()
        return "scores"

    def click(_description, _fraction):
        raise InterruptedError  # as Streamlit ends a script at its next element

    with reporting_to(click), pytest.raises(InterruptedError):
        waiting.wait_for("key", "Scoring", work)
    with reporting_to(lambda *_: release.set()):
        assert waiting.wait_for("key", "Scoring", work) == "scores"
    assert calls == [1]
