import io
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from sgg_core import Report
from sgg_core.data.predictions import Predictions
from sgg_core.reports import FORMATS
from sgg_core.runs.imported_run import ImportedRun
from tests.browser import browsing, needs_browser
from tests.generated import generated_trial
from tests.support import DATA, cli, cli_json, needs_data

AWKWARD = r"=1+1 <img src=x onerror=alert(1)></script> \input{x} & 50% _é 猫 [a]"
needs_latex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("CI"), reason="no pdflatex"
)


@pytest.fixture(scope="module")
def report():
    trials = [generated_trial(1, mode, images=40, names=(AWKWARD, "b", "c")) for mode in ("predcls", "sgdet")]
    runs = [ImportedRun(Predictions(AWKWARD, trial.scenes, trial.scores)) for trial in trials]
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
        ImportedRun(Predictions("same", each.scenes, each.scores)).evaluate() for each in trials
    )
    assert report.tables()["R"].frame[("PredCls", "R@100")].tolist() == [
        e.headline["R"] for e in report.evaluations
    ]


def test_csv_holds_exact_figures_and_no_formula(report):
    frame = pd.read_csv(io.BytesIO(FORMATS[".csv"].write(report)))
    assert frame["mR@100"].tolist() == [each.headline["mR"] for each in report.evaluations]
    assert set(frame["model"]) == {f"'{AWKWARD}"}
    assert {"dataset", "split", "mode", "setting", "fitted_on", "version", "F@50 low"} <= set(frame)


@needs_latex
@pytest.mark.parametrize("main", ["tables.tex", "paper.tex"])
def test_latex_compiles_alone_and_inside_a_paper(report, tmp_path, main):
    (tmp_path / "tables.tex").write_bytes(FORMATS[".tex"].write(report))
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    paper += r"\input{tables}\typeout{AFTER}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", main], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    assert (b"AFTER" in done.stdout) == (main == "paper.tex")


@needs_browser
def test_html_draws_offline_and_shows_names_as_text(report, tmp_path):
    (tmp_path / "report.html").write_bytes(FORMATS[".html"].write(report))
    with browsing() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_function("document.querySelectorAll('.js-plotly-plot .barlayer .trace').length == 7")
        assert page.locator("td.name").first.inner_text() == AWKWARD
        assert f"{AWKWARD[:35]}…" in page.locator(".xtick text").all_text_contents()
        assert (page.locator("img").count(), len(requests)) == (0, 1)


def test_the_command_crosses_alphas_and_methods_and_marks_simulated_data(tmp_path):
    source = "--data", "simulated:1500", "--alpha", 5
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
