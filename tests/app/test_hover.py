"""Plotly formats hover text in the browser, so that is where it is read."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from sgg_core.figures import bars, curves
from tests.browser import browsing, needs_browser

pytestmark = needs_browser
COUNTS = pd.DataFrame(
    {"predicate": ["on", "at"], "group": ["head", "tail"], "count": [38_962, 7], "images": 20}
)
BOUNDS = np.full(38_962, 2.0), np.zeros(38_962, bool), np.ones(38_962)


@pytest.fixture(scope="module")
def page():
    with browsing() as page:
        yield page


@pytest.mark.parametrize(
    ("chart", "trace", "text"),
    [
        (bars.predicate_counts(COUNTS, False), 0, "head: 38,962"),
        (bars.counts(["on", "at"], COUNTS["count"], "objects", True, []), 0, "objects: 38,962"),
        (bars.ranked(COUNTS.rename(columns={"predicate": "name"}), "triplets"), 0, "count: 38,962"),
        (curves.factor_bounds(*BOUNDS, 1.0), 1, ", 38,962"),
        (bars.per_predicate(COUNTS.assign(before=[12.3456, 50], after=0), "recall"), 0, "before: 12.35"),
    ],
    ids=["predicates", "objects", "partners", "bounds", "recall"],
)
def test_a_count_keeps_every_digit_and_a_percentage_keeps_four(page, chart, trace, text):
    page.set_content(chart.to_html(div_id="chart"))
    page.evaluate("curveNumber => Plotly.Fx.hover('chart', [{curveNumber, pointNumber: 0}])", trace)
    expect(page.locator(".hovertext")).to_be_visible()
    assert page.locator(".hovertext").text_content().endswith(text)
