"""The view and its address."""

import random
from dataclasses import replace
from urllib.parse import parse_qs, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sgg_core
from sgg_app import access
from sgg_app.state import address
from sgg_app.state.choices import protocol_of
from sgg_app.state.navigation import PAGES
from sgg_app.state.view import MAX_K, KeptRow, Pick, View
from sgg_core import Protocol
from sgg_core.data.relatives import Relatives
from sgg_core.data.scores import MODES
from sgg_core.debias import METHODS
from sgg_core.debias.setting import Setting
from sgg_core.runs.spec import RunSpec
from tests.app_support import SMALL, metrics, open_page, text_of

names, modes = st.text(min_size=1, max_size=8), st.sampled_from([None, *MODES])
alphas, kinds, splits = (
    st.integers(0, 10),
    st.sampled_from(["psi", "context"]),
    st.sampled_from(["val", "test"]),
)


@st.composite
def settings(draw):
    method = draw(st.sampled_from(list(METHODS.values())))
    values = {each.name: draw(st.sampled_from(each.grid())) for each in method.parameters}
    values |= {each.name: draw(st.sampled_from(list(dict(each.options)))) for each in method.choices}
    return Setting.of(method.name, **values)


of_a_pick = names, names, alphas, modes, settings().map(lambda setting: setting.key), kinds
pins = st.none() | st.builds(Pick, *of_a_pick)
rows = st.lists(
    st.builds(KeptRow, *of_a_pick, splits, pins, st.text(max_size=4), st.booleans()), max_size=3, unique=True
).map(tuple)
views = st.builds(
    View,
    *(st.sampled_from(list(PAGES)), names, names, alphas, kinds, modes, settings(), splits),
    *(st.integers(1, MAX_K), st.booleans()),
    subset=st.booleans(),
    baseline=pins,
    kept=rows,
)
choices = st.dictionaries(
    st.sampled_from(["image", "focus", "page"]), st.text() | st.lists(names, max_size=3)
)


@pytest.fixture(scope="module", autouse=True)
def as_the_owner():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(access, "address", "127.0.0.1")
        patch.setattr(access, "launched", SMALL)
        yield


def through_a_link(view):
    link = urlencode(address.write(view), doseq=True)
    return address.read(view.page, parse_qs(link, keep_blank_values=True))


@given(views, choices)
def test_any_view_survives_its_address(view, chosen):
    assert through_a_link(view.choosing(chosen)) == (view.choosing(chosen), [])


def test_a_link_means_the_same_when_the_defaults_have_changed(monkeypatch):
    view, _ = address.read("tune", {})
    monkeypatch.setattr(
        access, "launched", RunSpec("simulated:900", alpha=2, mode="sgcls", populations="context")
    )
    assert address.read("tune", {})[0] != view == through_a_link(view)[0]


@pytest.mark.parametrize(
    "bad",
    [
        "beta=1.5",
        "beta=nan",
        "bounds=Eq. 26",
        "method=Prior adjustment",
        "alpha=11",
        "k=0",
        "split=all",
        "constraint=on",
    ],
)
def test_a_bad_value_is_named_and_costs_no_other(bad):
    good, _ = address.read("tune", parse_qs("tail_weight=0.8"))
    assert good.setting == Setting.of("adaptive", tail_weight=0.8)
    assert address.read("tune", parse_qs(f"tail_weight=0.8&{bad}")) == (good, [bad])


@given(st.dictionaries(st.sampled_from(["alpha", "k", "beta", "method", "mode", "kept", "baseline"]), names))
def test_a_mistyped_address_gives_a_view_that_can_be_written(typed):
    view, _ = address.read("tune", {name: [value] for name, value in typed.items()})
    assert through_a_link(view) == (view, [])


def test_a_users_parameter_cannot_collide_with_the_sidebar_or_a_page(monkeypatch):
    @sgg_core.method(kept=(1, 5), threshold=(0.0, 1.0))
    def mine(pairs, kept=2, threshold=0.5):
        return pairs.scores

    monkeypatch.setitem(METHODS, "mine", Setting.of(mine).method)
    setting = Setting.of("mine", kept=4, threshold=0.25)
    view = View("photo", "simulated", "bundled", setting=setting, k=50).choosing({"threshold": 0.75})
    assert through_a_link(view) == (view, [])


@pytest.mark.parametrize(("seed", "page"), [(0, "gallery"), (1, "confusion"), (2, "compare")])
def test_any_clicks_give_a_page_that_its_address_reproduces(monkeypatch, seed, page):
    chance, app = random.Random(seed), open_page(monkeypatch, page)
    slow = ("data", "mode", "view", "readout")  # each scores the images again
    for _ in range(4):
        for _ in range(3):
            widgets = [*app.selectbox, *app.toggle, *app.main.button, *app.main.segmented_control]
            widget = chance.choice([each for each in widgets if each.key not in slow and not each.disabled])
            if widget.type == "button":
                widget.click()
            elif widget.type == "toggle":
                widget.set_value(not widget.value)
            else:
                options = ["none", "prior", "frontier"] if widget.key == "method" else widget.options
                widget.set_value(chance.choice(options[:3]))
            assert not app.run().exception
        fresh = open_page(monkeypatch, page, **app.query_params)
        assert fresh.session_state["tab"].view == app.session_state["tab"].view
        assert (text_of(fresh), metrics(fresh)) == (text_of(app), metrics(app))


def test_the_rules_of_the_launch_are_in_the_view_and_go_with_its_protocol(monkeypatch):
    launched = Protocol.of("vrd", match="union", pair_limit=10, duplicates="dropped")
    monkeypatch.setattr(access, "launched", replace(SMALL, protocol=launched))
    view, _ = address.read("tune", {})
    assert (view.match, view.pair_limit, protocol_of(view)) == ("union", 10, launched)
    other, _ = through_a_link(replace(view, protocol="open-images", match=None, pair_limit=None))
    assert protocol_of(other) == Protocol.of("open-images", duplicates="dropped")


def test_a_users_list_is_named_by_a_digest_that_names_nothing_else():
    view = replace(address.read("compare", {})[0], relatives=Relatives("mine.csv", (("on", "above"),), ()))
    assert through_a_link(view) == (view, [])
    (digest,) = address.write(view)["relatives"]
    _, refused = address.read("compare", {"aliases": [digest], "relatives": ["0" * 24]})
    assert refused == [f"aliases={digest}", f"relatives={'0' * 24}"]
