import io
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from sgg_core import Report, open_run, save_predictions
from sgg_core.reports import FORMATS
from sgg_core.runs.from_predictions import imported_run
from tests.browser import browsing, needs_browser
from tests.formats import writers
from tests.generated import generated_trial, predictions_of
from tests.support import DATA, cli, cli_json, needs_data

SMALL = "simulated:1500"
AWKWARD = r"=1+1 <img src=x onerror=alert(1)></script> \input{x} & 50% _é 猫 [a]"
needs_latex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("CI"), reason="no pdflatex"
)


@pytest.fixture(scope="module")
def report():
    trials = [generated_trial(1, mode, images=40, names=(AWKWARD, "b", "c")) for mode in ("predcls", "sgdet")]
    runs = [imported_run(predictions_of(AWKWARD, trial.scenes, trial.scores)) for trial in trials]
    return Report.of(run.evaluate(method) for run in runs for method in ("none", "frontier", "none"))


def test_modes_become_columns_of_one_row_for_each_method(report):
    frame = report.tables()["mR"].frame
    assert frame.shape == (2, 8)
    assert (
        frame.loc[(AWKWARD, "Frontier, λ 0.5 (cross-fitted)"), ("SGDet", "mR@100")]
        == report.evaluations[3].headline["mR"]
    )
    assert "zR" not in report.tables()


def test_two_files_of_one_name_and_mode_keep_a_row_each():
    trials = generated_trial(1), generated_trial(2)
    report = Report.of(
        imported_run(predictions_of("same", each.scenes, each.scores)).evaluate() for each in trials
    )
    assert report.tables()["R"].frame[("PredCls", "R@100")].tolist() == [
        e.headline["R"] for e in report.evaluations
    ]


def test_csv_holds_exact_values_and_no_formula(report):
    frame = pd.read_csv(io.BytesIO(FORMATS[".csv"].write(report)))
    assert frame["mR@100"].tolist() == pytest.approx(
        [each.headline["mR"] for each in report.evaluations], rel=1e-12
    )
    assert set(frame["model"]) == {f"'{AWKWARD}"}
    assert {"dataset", "split", "mode", "setting", "fitted_on", "version", "F@50 low"} <= set(frame)


@needs_latex
@pytest.mark.parametrize("main", ["tables.tex", "paper.tex"])
@pytest.mark.parametrize("one_table", [False, True])
def test_latex_compiles_alone_and_inside_a_paper(report, tmp_path, main, one_table):
    design = {"caption": AWKWARD + "\n\nψ", "label": "tab:a_b", "intervals": True, "published": "TsCM"}
    (tmp_path / "tables.tex").write_bytes(
        FORMATS[".tex"].write(report.paper_table(**design) if one_table else report)
    )
    paper = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    paper += r"\input{tables}\typeout{AFTER}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", main], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    assert (b"AFTER" in done.stdout) == (main == "paper.tex")


@needs_browser
def test_html_is_live_offline_and_shows_names_as_text(report, tmp_path):
    (tmp_path / "report.html").write_bytes(FORMATS[".html"].write(report))
    with browsing() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("td.name").first.inner_text() == AWKWARD
        assert page.locator(".bar span").all_text_contents().count(AWKWARD) == 5
        for key, tail_weight in ("End", 1), ("ArrowLeft", 0.95), ("Home", 0):
            page.get_by_role("slider", name="λ").press(key)
            moved = report.evaluations[3].run.evaluate("frontier", tail_weight=tail_weight).headline
            shown = {name: page.get_by_test_id(f"live-{name}").inner_text() for name in moved}
            assert shown == {name: f"{value:.1f}" for name, value in moved.items()}
        assert (page.locator("img").count(), len(requests)) == (0, 1)


def test_the_live_view_has_every_combination_of_the_rows_alphas_and_the_parameters():
    rows = [open_run(SMALL, alpha=alpha).evaluate(method) for alpha, method in ((0, "none"), (5, "adaptive"))]
    page = FORMATS[".html"].write(Report.of(rows)).decode()
    found = json.loads(re.search(r"found } = (.*), thumbs", page)[1])["found"]
    positions = {tuple(item["at"].values()): item for item in found if "after" in item}
    assert len(positions) == 2 * 11 * 21
    expected = open_run(SMALL, alpha=0).evaluate("adaptive", beta=7, tail_weight=0.15).headline["mR"]
    assert positions[0, 7, 0.15]["after"]["mR"] == round(expected, 1)


def test_avg_says_which_k_it_averages():
    table = Report.of([open_run(SMALL, alpha=0).evaluate(k=10)]).table("R")
    values = table.frame["PredCls"].iloc[0]
    assert values["R@AVG"] == pytest.approx(values[["R@20", "R@50", "R@100"]].mean())
    assert "R@10" in values and "AVG is the mean over k = 20, 50 and 100." in table.notes


def test_a_row_keeps_its_split():
    run = open_run(SMALL, alpha=0)
    rows = [run.evaluate(split=split) for split in ("val", "test")]
    column = Report.of(rows).table("R").frame["PredCls", "R@100"]
    assert column.to_dict() == {(f"bundled ({e.split})", "No adjustment"): e.headline["R"] for e in rows}


def test_a_repeated_parameter_gives_a_row_for_each_value(tmp_path):
    weights = "--tail-weight", 0.3, "--tail-weight", 0.7
    methods = "--method", "frontier", "--method", "tscm", "--beta", 1, "--beta", 2
    assert cli("report", "--data", SMALL, *methods, *weights, "--out", tmp_path / "r.csv").exit_code == 0
    frame = pd.read_csv(tmp_path / "r.csv").fillna({"beta": 0})
    assert frame[["beta", "tail_weight"]].to_numpy().tolist() == [
        [b, w] for b in (0, 1, 2) for w in (0.3, 0.7)
    ]


def test_the_report_never_replaces_an_input(tmp_path):
    trial = generated_trial(1)
    save_predictions(tmp_path / "mine.npz", trial.scores, trial.scenes)
    (tmp_path / "r.csv").symlink_to(tmp_path / "mine.npz")
    content = (tmp_path / "mine.npz").read_bytes()
    result = cli("report", "--predictions", tmp_path / "mine.npz", "--out", tmp_path / "r.csv")
    assert "one of the inputs" in result.stderr
    assert (tmp_path / "mine.npz").read_bytes() == content


def test_annotated_pairs_given_never_stands_in_a_predcls_column(tmp_path):
    graphs = writers.some_graphs(10)
    data, everything = writers.coco(tmp_path / "data", test=graphs), writers.outputs(graphs)
    annotated = []
    for graph, image in zip(graphs, everything):
        kept = [pair in [row[:2] for row in graph.triplets] for pair in image["pairs"].tolist()]
        annotated.append(image | {"pairs": image["pairs"][kept], "scores": image["scores"][kept]})
    given, every = (
        open_run(data, predictions=writers.plain(tmp_path / name, graphs, said)).evaluate()
        for name, said in (("given.npz", annotated), ("all.npz", everything))
    )
    table = Report.of([given, every], "one").paper_table("R@100", published="TsCM:Motifs:None")
    recall = pytest.approx(every.metrics["R@100"])
    assert table.frame["PredCls, annotated pairs given", "R@100"].fillna(-1).tolist() == [recall, -1]
    assert table.frame["PredCls", "R@100"].tolist() == [recall, 67.9]


def test_the_command_crosses_alphas_and_methods_and_marks_simulated_data(tmp_path):
    source = "--data", SMALL, "--alpha", 5
    methods = "--method", "none", "--method", "adaptive", "--beta", 2
    for name in ("r.csv", "r.tex", "r.html"):
        assert cli("report", *source, "--alpha", 0, *methods, "--out", tmp_path / name).exit_code == 0
        assert "Simulated scenes" in (tmp_path / name).read_text(encoding="utf-8")
    frame = pd.read_csv(tmp_path / "r.csv")
    assert frame[["alpha", "method"]].to_numpy().tolist() == [
        [a, m] for a in (5, 0) for m in ("none", "adaptive")
    ]
    assert frame["R@50"][1] == pytest.approx(cli_json("evaluate", *source, *methods[2:])["metrics"]["R@50"])


@needs_data
def test_one_models_three_files_make_the_papers_table(tmp_path):
    files = [
        part
        for mode in ("predcls", "sgcls", "sgdet")
        for part in ("--predictions", DATA / "reference" / mode / "eval_results.pytorch")
    ]
    assert cli("report", *files, "--name", "small", "--out", tmp_path / "r.tex").exit_code == 0
    row = re.search(r"small & No adjustment & (.*) \\\\", (tmp_path / "r.tex").read_text())[1].split(" & ")
    assert (len(row), row[2], row[10]) == (12, "22.9", "6.6")
