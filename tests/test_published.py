from sgg_core.analysis.published import published_figures, published_points
from tests.app_support import open_page


def test_published_page_shows_a_papers_table(monkeypatch):
    table = open_page(monkeypatch, "published", paper="DLFE").dataframe[0].value
    assert table.set_index(["backbone", "method"]).loc[("Motifs", "DLFE"), "ng-mR@100"] == 57.7


def test_only_rows_with_both_recalls_and_no_doubt_reach_the_plane():
    points = published_points("predcls", 100).set_index("label")
    assert points.loc["Motifs + TsCM"].tolist() == [59.5, 40.9]
    assert "Transformer" in points.index and "Transformer + CogTree" not in points.index
    assert published_points("predcls", 30).empty
    assert not published_figures().duplicated(["paper", "backbone", "method", "mode"]).any()
