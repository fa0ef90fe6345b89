"""A chart says what it shows, and a click opens as many triplets as it said."""

import json
import re
import threading
from functools import partial

import pytest

from sgg_app.state import navigation
from sgg_app.widgets import ui
from sgg_core import open_run
from sgg_core.analysis.cost import predicate_costs
from sgg_core.analysis.feature_map import FeatureMap
from tests.app_support import SMALL, open_page, press, text_of


@pytest.fixture
def click(monkeypatch):
    """Gives the hover text of a chart's point, and the Gallery that a click on it opens, if any."""

    def click(page, key, chosen, series=0, **query):
        handlers, opened = {}, []
        with monkeypatch.context() as patch:
            patch.setattr(ui, "chart", lambda *given, **named: handlers.update({given[1]: (given, named)}))
            patch.setattr(navigation, "go", lambda page, **choices: opened.append(choices))
            open_page(monkeypatch, page, **query)
            (figure, _, on_click), named = handlers[key]
            trace = json.loads(figure.to_json())["data"][series]
            hover, data = next(
                point for point in zip(trace["hovertext"], trace["customdata"]) if chosen(*point)
            )
            on_click(data, *([trace["name"]] if named.get("by_series") else []))
        choices = opened and {
            name: str(value).lower() if value is True else value for name, value in opened[0].items()
        }
        return hover, choices and open_page(monkeypatch, "gallery", **{k: v for k, v in choices.items() if v})

    return click


def number(pattern, text):
    return int(re.search(pattern.replace("N", r"([\d,]+)"), text)[1].replace(",", ""))


def counted(gallery):
    return number(r"\*\*N\*\* (?:triplet|pair)", text_of(gallery))


@pytest.mark.parametrize("side", ["Before", "After", "Change"])
def test_a_confusion_cell(click, side):
    hover, gallery = click("confusion", "confusion", lambda hover, _: "true <b>of</b>" in hover, 1, side=side)
    assert counted(gallery) == number("N triplets", hover) > 0
    if side == "Change":
        assert number("N changed from", text_of(gallery)) == number("N left", hover) > 0


def test_an_empty_confusion_cell_opens_nothing(click):
    assert not click("confusion", "confusion", lambda hover, _: hover == "none", 1)[1]


@pytest.mark.parametrize(("series", "alpha", "method"), [(1, 0, "none"), (2, 5, "adaptive")])
def test_a_cost_opens_its_pairs_right_and_wrong(click, series, alpha, method):
    hover, gallery = click("compare", "excess", lambda _, name: name == "on", series, view="Cost")
    costs = (
        predicate_costs(open_run(SMALL.data, alpha=alpha).evaluate(method)).set_index("predicate").loc["on"]
    )
    assert counted(gallery) == number("predicted on N", hover) == costs["predicted"]
    assert number("N predicted right", text_of(gallery)) == costs["right"] < costs["predicted"]


@pytest.mark.parametrize(("series", "side"), [(0, "before"), (1, "after")])
def test_a_kind_of_miss_of_one_predicate(monkeypatch, click, series, side):
    cause = "wrong predicate: head"
    _, gallery = click("misses", "misses-R", lambda _, name: name == cause, series, predicate="of")
    table = open_page(monkeypatch, "misses", predicate="of").dataframe[0].value.set_index("cause")
    assert counted(gallery) == table[side][cause] > 0


def test_a_change_opens_what_changed(click):
    hover, gallery = click("compare", "change", lambda _, name: name == "on", view="Each predicate")
    assert counted(gallery) == number("N triplets fixed", hover) + number("N broken", hover)


def test_an_object_class(click):
    hover, gallery = click("long_tail", "objects", lambda _, name: name == "man", counts="Objects")
    assert counted(gallery) == number("in N triplets", hover)


def test_clear_all(monkeypatch):
    app = press(open_page(monkeypatch, "gallery", predicate="has", status="fixed", pairs="true"), "Clear all")
    assert counted(app) == len(open_run(SMALL.data).scenes("test").predicates)


@pytest.mark.parametrize("page", ["label_frequency", "predicate"])
@pytest.mark.parametrize("alpha", [0, 5])
def test_no_adjustment_names_its_model(monkeypatch, page, alpha):
    label = ui.plain(open_run(SMALL.data, alpha=alpha).label)
    assert f"from the scores of **{label}**" in text_of(open_page(monkeypatch, page, alpha=alpha))


def test_label_frequencies_are_not_called_annotation_rates(monkeypatch):
    text = text_of(open_page(monkeypatch, "label_frequency"))
    assert "not as annotation rates" in text and "chance" not in text


def test_the_address_says_which_projection_the_feature_map_has(monkeypatch):
    def drawn(app):
        return [json.loads(chart.proto.spec)["data"][0]["x"][0] for chart in app.get("plotly_chart")]

    ready, opened = threading.Event(), partial(open_page, monkeypatch, "populations", view="Feature map")
    monkeypatch.setattr(FeatureMap, "umap", lambda points: ready.wait(60) and 0 * points.pca() + 7)
    by_pca, by_umap = drawn(opened()), opened(projection="UMAP")
    assert drawn(by_umap) == []
    ready.set()
    assert next(filter(None, (drawn(by_umap.run()) for _ in range(20)))) == [7]
    assert drawn(opened()) == by_pca != [7]


@pytest.mark.parametrize("series", [0, 1])
def test_a_part_of_the_change_opens_its_triplets(click, series):
    hover, gallery = click("compare", "sources-R", lambda _, source: source == "synonym", series)
    assert counted(gallery) == number("N triplets", hover) > 0
