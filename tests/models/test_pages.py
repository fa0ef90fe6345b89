from types import SimpleNamespace

import pytest

from sgg_app.widgets import training
from sgg_core.catalog import training_jobs
from sgg_core.catalog.training_jobs import Order, Status
from sgg_core.models.recipe import Recipe
from tests.app_support import open_page, press


@pytest.fixture
def started(monkeypatch):
    orders = []
    monkeypatch.setattr(training, "start_job", orders.append)
    return orders


def test_the_form_becomes_the_order(monkeypatch, started):
    app = open_page(monkeypatch, "train")
    app.selectbox("train-backbone").select("vctree").run()
    app.selectbox("train-loss").select("focal")
    app.toggle("train-resample").set_value(True).run()
    press(app, "Train")
    assert started == [Order("simulated:1500", "my-model", (Recipe("vctree", loss="focal", resample=True),))]


def test_the_preset_sets_both_stages_as_printed(monkeypatch, started):
    app = open_page(monkeypatch, "train")
    press(app, "Preset: TsCM as printed")
    press(app, "Train")
    assert started[0].recipes == (Recipe(alpha=5, populations="eq15"),)
    assert (app.session_state["bounds"], app.session_state["readout"]) == ("eq26", "augmented")


def test_a_failure_is_shown_though_the_form_no_longer_holds_its_order(monkeypatch):
    order = Order("simulated:1500", "other", (Recipe(epochs=3),))
    job = SimpleNamespace(
        order=order, running=False, status=Status("failed", "The disk is full", 0, None, {})
    )
    monkeypatch.setattr(training_jobs, "_latest", job)
    (error,) = open_page(monkeypatch, "train").error
    assert "other" in error.value and "The disk is full" in error.value


def test_a_visitor_is_offered_no_training(monkeypatch):
    app = open_page(monkeypatch, "train", address="0.0.0.0")
    assert "Train" not in [button.label for button in app.button]
