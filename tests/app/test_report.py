import re
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from sgg_app.state import held
from sgg_app.state.view import KeptRow, Pick
from sgg_app.widgets import ui
from sgg_core import open_run, save_predictions
from sgg_core.analysis.comparison import Comparison
from sgg_core.analysis.gain import Gain
from sgg_core.data.relatives import Relatives
from sgg_core.formats.aliases import read_aliases
from sgg_core.runs.opening import import_run
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import best_on_validation
from tests.app_support import SMALL, open_page, press, text_of
from tests.browser import browsing, needs_browser, serving, settle
from tests.formats import writers
from tests.formats.test_triplet_lists import TEST, TRAIN, listed, write
from tests.generated import generated_trial

# As the app of commit b967823 wrote it: a pinned baseline, a tuned row, a named row and a caption.
OLD_LINK = (
    "baselines=true&caption=Old+caption%2C+100%25+ours&columns=R%4050%2C+mR%40100&current=false&intervals=true"
    "&label=tab%3Aold&papers=&table=For+a+paper&data=simulated%3A1500&model=bundled&alpha=0&populations=psi"
    "&mode=own&method=dlfe&momentum=0.1&split=test&k=100&constraint=true"
    '&baseline=["simulated:1500","bundled",0,null,"prior+tau=0.5","psi"]'
    '&kept=["simulated:1500","bundled",0,null,"frontier+tail_weight=0.5","psi","test",'
    '["simulated:1500","bundled",0,null,"prior+tau=0.5","psi"],"",true]'
    '&kept=["simulated:1500","bundled",0,null,"dlfe+momentum=0.1","psi","test",'
    '["simulated:1500","bundled",0,null,"prior+tau=0.5","psi"],"Ours",false]'
)
PRIOR = KeptRow(SMALL.data, "bundled", 0, None, "prior tau=0.5")


def table(app):
    """Its lowest line of headings, and its rows."""
    (body,) = (each.proto.body for each in app.get("html") if "report-table" in each.proto.body)
    lines = [["".join(cell.itertext()) for cell in line] for line in ElementTree.fromstring(body).iter("tr")]
    return lines[[line[0] for line in lines].index("Model") :]


def column(app, name):
    headings, *rows = table(app)
    return [row[headings.index(name)] for row in rows]


def reopened(monkeypatch, app, source=SMALL, **changes):
    return open_page(monkeypatch, "report", source, **app.query_params | changes)


def keep_button(app):
    return next(button for button in app.button if button.label == "Keep this row")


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
    assert len(table(app)[0]) == 2 + len(modes)


def test_tuning_the_row_just_kept_adds_no_other(monkeypatch):
    app = press(open_page(monkeypatch, "report", method="prior", tau=0.1), "Keep this row")
    assert keep_button(app).disabled
    app.checkbox(key="row-tuned-0").check().run()
    assert column(app, "Method") == ["No adjustment", "Prior adjustment, tuned"]
    assert column(press(app, "Keep this row"), "Method")[1:] == [
        "Prior adjustment, tuned",
        "Prior adjustment, τ 0.1",
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"k": 3},
        {"constraint": "false"},
        {"protocol": "vrd"},
        {"match": "names"},
        {"pair_limit": 3},
        {"split": "val"},
    ],
    ids=str,
)
def test_a_kept_row_has_the_sidebar_that_it_was_kept_with(monkeypatch, change):
    def kept(**sidebar):
        app = press(
            open_page(monkeypatch, "report", method="prior", current="false", **sidebar), "Keep this row"
        )
        return app.checkbox(key="row-tuned-0").check().run()

    usual, changed = kept(), kept(**change)
    assert table(usual) != table(changed)
    assert table(reopened(monkeypatch, usual, **change)) == table(usual)
    assert table(reopened(monkeypatch, usual, kept=changed.query_params["kept"])) == table(changed)


def test_a_row_is_tuned_for_the_metric_of_the_moment_of_ticking_and_says_so(monkeypatch):
    app = press(open_page(monkeypatch, "report", method="prior"), "Keep this row")
    app = reopened(monkeypatch, app, k=20, constraint="false")
    assert keep_button(app).disabled  # the columns name k and the constraint
    app.checkbox(key="row-tuned-0").check().run()
    assert ui.plain("tuned for ng-F@20") in text_of(reopened(monkeypatch, app, k=100, constraint="true"))


def test_a_kept_row_has_its_own_subset_and_aliases(monkeypatch, home, tmp_path):
    data = str(writers.coco(tmp_path / "data", train=TRAIN, test=TEST))
    images = listed(TEST, shift=3)[:-1]
    images[0]["triplets"][0]["predicate"], means = "is so", images[0]["triplets"][0]["predicate"]
    source = RunSpec(data, predictions=str(write(tmp_path / "a.jsonl", images)))
    (tmp_path / "mine.csv").write_text(f"kind,name,means\npredicate,is so,{means}\n")
    aliases = held.token((f"{tmp_path.name}/a.jsonl", read_aliases(tmp_path / "mine.csv")))
    rows, recalls = [], []
    for sidebar in {}, {"subset": "true"}, {"aliases": aliases}:
        app = open_page(monkeypatch, "report", source, columns="R@100", **sidebar)
        recalls += column(app, "R@100")
        rows.append(press(app, "Keep this row").query_params["kept"])
    assert len(set(recalls)) == 3
    for sidebar in {}, {"subset": "true", "aliases": aliases}:
        app = open_page(monkeypatch, "report", source, columns="R@100", current="false", kept=rows, **sidebar)
        assert column(app, "R@100") == recalls
    app = reopened(monkeypatch, app, source, kept=[row.replace(aliases, "0" * 24) for row in rows])
    assert column(app, "R@100") == recalls[:2] and "no longer holds" in text_of(app)


def test_an_earlier_link_opens_whole(monkeypatch):
    app = open_page(monkeypatch, "report", **parse_qs(OLD_LINK, keep_blank_values=True))
    assert not app.warning and not app.error
    assert table(app)[1:] == [
        ["bundled", "Prior adjustment, τ 0.5", "60.6[57.2, 63.9]", "36.3[29.6, 42.6]"],
        ["bundled", "Frontier, tuned", "57.6↓[54.3, 61.2]", "38.4[32.6, 44.4]"],
        ["Ours", "DLFE, m 0.1", "53.3↓[50.1, 56.9]", "32.0↓[25.2, 38.8]"],
    ]
    assert [field.value for field in app.text_input[-2:]] == ["Old caption, 100% ours", "tab:old"]
    assert table(reopened(monkeypatch, app, constraint="false", protocol="vrd")) == table(app)


def test_a_removed_dataset_costs_only_its_own_rows(monkeypatch):
    rows = [PRIOR.token, PRIOR.but(data="removed").token]
    app = open_page(monkeypatch, "report", data="removed", model="bundled", kept=rows)
    assert methods(app) == ["No a", "Prio"]
    assert keep_button(app).disabled and "bundled is left out" in text_of(app)


def test_no_other_baseline_takes_the_place_of_a_removed_one(monkeypatch):
    orphan = PRIOR.but(baseline=Pick(SMALL.data, "removed", 0, None, "none"), tuned=True)
    rows = [PRIOR.but(setting="dlfe").token, orphan.token]
    app = open_page(monkeypatch, "report", kept=rows, current="false", columns="R@100,mR-over-frontier@100")
    _, _, other, last = table(app)
    assert other[2].endswith("↓") and other[3] != "–"
    assert re.fullmatch(r"[\d.]+", last[2]) and last[3] == "–"
    assert "The model removed is gone" in text_of(app)


def test_a_row_does_not_remember_a_pin_that_it_cannot_use(monkeypatch):
    pin = Pick("simulated", "removed", 0, None, "none").token
    app = press(open_page(monkeypatch, "report", baseline=pin), "Keep this row")
    assert KeptRow.parse(app.query_params["kept"]).baseline is None


@pytest.mark.parametrize("baselines", ["true", "false"])
def test_gains_are_from_each_rows_baseline_with_the_users_relatives(monkeypatch, baselines):
    relatives, run = (
        Relatives("mine.csv", (), (("wearing", "has"), ("holding", "has"))),
        open_run(SMALL.data, alpha=0),
    )
    gains = [Gain(Comparison(run.evaluate(), run.evaluate(each), relatives)) for each in ("prior", "dlfe")]
    query = {"kept": PRIOR.token, "alpha": 0, "method": "dlfe", "relatives": held.token(relatives)}
    columns = {"over frontier": "mR-over-frontier", "from vaguer": "mR-from-vaguer"}
    for shown in {"table": "Gain"}, {"columns": ",".join(f"{name}@100" for name in columns.values())}:
        app = open_page(monkeypatch, "report", baselines=baselines, **query, **shown)
        assert len(methods(app)) == 2 + (baselines == "true")
        for heading, name in columns.items():
            cells = [float(cell.rstrip("↑↓").replace("−", "-")) for cell in column(app, heading)[-2:]]
            assert cells == [round(gain.metrics[name], 1) for gain in gains]


def test_without_baselines_arrows_are_from_the_first_row(monkeypatch):
    app = open_page(
        monkeypatch, "report", kept=PRIOR.token, method="none", baselines="false", columns="R@100"
    )
    assert [cell.lstrip("0123456789.") for cell in column(app, "R@100")] == ["", "↑"]


@pytest.mark.parametrize(("method", "label"), [("prior", "HTML with live sliders"), ("tde", "HTML")])
def test_the_buttons_say_which_file_has_sliders(monkeypatch, method, label):
    app = open_page(monkeypatch, "report", method=method, alpha=0)
    assert [each.proto.label for each in app.get("download_button") if "HTML" in each.proto.label] == [
        "HTML",
        label,
    ]


@needs_browser
def test_a_table_is_whole_on_screen_and_outlives_other_pages_a_reload_and_another_dataset():
    def act(locator):
        locator.click()
        settle(page)

    def open_from_the_menu(name):
        page.get_by_test_id("stTopNavSection").filter(has_text="Results").last.click()
        act(page.get_by_test_id("stTopNavDropdownLink").filter(has_text=name).first)

    typed = {"Columns": "R@20/50, mR@20/50", "Caption": "Ours & <b>theirs</b>", "LaTeX label": "tab:ours"}
    with serving("--data", SMALL.data) as (address, _), browsing(height=720) as page:
        page.goto(f"{address}/report?method=prior")
        act(page.get_by_role("button", name="Keep this row"))
        for field, text in typed.items():
            page.get_by_role("textbox", name=field).fill(text)
            page.keyboard.press("Enter")
            settle(page)
        for switch in "Intervals", "Show the sidebar's setting":
            act(page.get_by_text(switch, exact=True))
        shown = page.locator(".report-table")
        expect(shown).to_contain_text("[")
        assert shown.evaluate(
            "box => [box, ...box.querySelectorAll('td')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        numbers = shown.text_content()

        open_from_the_menu("Published results")
        page.reload()
        settle(page)
        page.get_by_role("combobox", name="Dataset").click()
        act(page.get_by_role("option", name="simulated", exact=True))
        open_from_the_menu("Report")
        expect(shown).to_have_text(numbers)
        for field, text in typed.items():
            expect(page.get_by_role("textbox", name=field)).to_have_value(text)

        with page.expect_download() as started:
            page.locator(".st-key-tabular-tex button:visible").click()
        lines = [line for line in started.value.path().read_text().splitlines() if not line.startswith("%")]
        assert lines[0].startswith(r"\begin{tabular}") and lines[-1] == r"\end{tabular}"
