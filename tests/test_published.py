from dataclasses import replace

import pytest

from sgg_core import open_run
from sgg_core.analysis.published import published_points, published_values
from sgg_core.runs.from_model import model_run
from tests.app_support import open_page


def test_published_page_shows_a_papers_table(monkeypatch):
    table = open_page(monkeypatch, "published", paper="DLFE").dataframe[0].value
    assert table.set_index(["backbone", "method"]).loc[("Motifs", "DLFE"), "ng-mR@100"] == 57.7


def as_if_standard(**options):
    run = open_run("simulated:1500", alpha=0)
    return model_run(run.card, replace(run.dataset, standard=True), run.mode).evaluate(**options)


def test_only_rows_with_both_recalls_and_no_doubt_reach_the_plane():
    points = published_points(as_if_standard()).set_index("label")
    assert points.loc["Motifs + TsCM"].tolist() == [59.5, 40.9]
    assert "Transformer" in points.index and "Transformer + CogTree" not in points.index
    assert not published_values().duplicated(["paper", "backbone", "method", "mode"]).any()


@pytest.mark.parametrize("options", [{"k": 30}, {"graph_constraint": False}])
def test_no_published_point_stands_beside_another_metric(options):
    assert published_points(as_if_standard(**options)).empty


def test_no_published_point_stands_beside_another_split():
    assert published_points(open_run("simulated:1500", alpha=0).evaluate()).empty
