import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from sgg_core import Comparison, Entry, Gain, InputError, Report, Setting, open_run, save_predictions
from tests.live.test_paper_table import SMALL, column, seed_run
from tests.support import cli, cli_json

OVER = "mR-over-frontier@100"


def report(tmp_path, *line, out="table.csv"):
    result = cli("report", "--data", SMALL, *line, "--out", tmp_path / out)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(tmp_path / out) if out.endswith(".csv") else (tmp_path / out).read_text()


def test_the_columns_are_the_three_answers_against_the_first_row_or_the_rows_own():
    run = open_run(SMALL, alpha=0)
    plain, dlfe, prior = (run.evaluate(method) for method in ("none", "dlfe", "prior"))
    columns = [OVER, "ng-R-to-synonym@20", "mAP"]
    table = Report.of([plain, dlfe, Entry(prior, baseline=dlfe)]).paper_table(columns, intervals=True)
    gain = Gain(Comparison(plain, dlfe))
    first, second, _ = column(table, OVER)
    assert first is None
    assert (second.value, second.interval) == (gain.over_frontier, gain.intervals["mR-over-frontier"])
    unconstrained = (each.but(k=20, graph_constraint=False) for each in (dlfe, prior))
    assert column(table, columns[1])[2].value == Gain(Comparison(*unconstrained)).metrics["R-to-synonym"]
    assert [cell.value for cell in column(table, "mAP")] == pytest.approx([gain.metrics["mAP"]] * 3)
    assert "model-written" in " ".join(table.notes)

    alone = Report.of([Entry(dlfe, baseline=plain)])
    assert column(alone.paper_table(OVER), OVER)[0].value == gain.over_frontier
    assert "Gain" in alone.tables()
    with pytest.raises(InputError, match="comparable baseline"):
        Report.of([dlfe]).paper_table(OVER)


def test_seeds_meet_their_own_baseline_or_else_all_of_them():
    runs = [seed_run(seed) for seed in range(4)]
    baselines = [run.evaluate() for run in runs[:2]]
    entries = [Entry(each, "Base") for each in baselines]
    entries += [Entry(run.evaluate("frontier"), "Base") for run in runs[:2]]
    entries += [Entry(run.evaluate(), "Ours") for run in runs[2:]]
    _, same, other = column(Report.of(entries).paper_table(OVER), OVER)
    own = [Gain(Comparison(each, each.but(Setting.of("frontier")))).over_frontier for each in baselines]
    crossed = [[Gain(Comparison(b, run.evaluate())).over_frontier for b in baselines] for run in runs[2:]]
    assert same.value == pytest.approx(np.mean(own))
    assert (other.value, other.deviation) == pytest.approx(
        (np.mean(crossed), np.mean(crossed, 1).std(ddof=1))
    )
    assert other.difference == 0  # all four are noise


def test_a_baseline_gets_the_first_row_once(tmp_path):
    line = "--baseline", "bundled", "--method", "tscm alpha=5"
    expected = cli_json("evaluate", "--data", SMALL, "--alpha", 5, "--method", "tscm", *line[:2])["gain"]
    whole = report(tmp_path, *line)
    assert whole["method"].tolist() == ["none", "adaptive"]
    assert whole[OVER][1] == pytest.approx(expected["mR-over-frontier"])
    assert len(report(tmp_path, *line, "--method", "none alpha=0")) == 2
    assert report(tmp_path, *line, "--columns", OVER)["value"].tolist() == pytest.approx([whole[OVER][1]])


def test_an_ablation_holds_one_parameter_and_tunes_the_rest(tmp_path):
    found = report(tmp_path, "--alpha", 5, "--method", "tscm beta=1 best=F", "--method", "tscm beta=6 best=F")
    run = open_run(SMALL, alpha=5)
    for beta, weight in zip((1, 6), found["tail_weight"]):
        tried = [s for s in Setting.of("tscm").everywhere() if s.values["beta"] == beta]
        best = max(tried, key=lambda setting: run.evaluate(setting, split="val").headline["F"])
        assert weight == best.values["tail_weight"]
    assert found["beta"].tolist() == [1, 6]
    entry = Entry(run.evaluate("tscm", beta=1))
    assert entry.at_its_best("F", ["beta"]).method.endswith("β 1, tuned")
    with pytest.raises(InputError, match="betta does not apply"):
        entry.at_its_best("F", ["betta"])


def test_a_report_takes_a_zero_shot_list_and_says_so(tmp_path):
    scenes = open_run(SMALL).scenes()
    (path := tmp_path / "list.json").write_text(str((scenes.triplet_labels[:40, [0, 2, 1]] + 1).tolist()))
    expected = cli_json("evaluate", "--data", SMALL, "--zero-shot", path)["metrics"]["zR@100"]
    found = report(tmp_path, "--zero-shot", path, "--columns", "zR@100")
    assert found["value"][0] == pytest.approx(expected)
    assert expected != cli_json("evaluate", "--data", SMALL)["metrics"]["zR@100"]
    assert "zR is over the list that was given" in found["notes"][0]


def test_a_bare_tabular_goes_under_an_authors_own_caption(tmp_path):
    line = "--method", "none", "--method", "dlfe", "--columns", f"R@100,{OVER},R-to-synonym@100", "--bare"
    text = report(tmp_path, *line, out="bare.tex")
    code = [each for each in text.splitlines() if not each.startswith("%")]
    assert code[0].startswith(r"\begin{tabular}") and code[-1] == r"\end{tabular}"
    assert "simulated data" in code[-2] and "$-$" in text
    assert "no caption" in cli("report", *line, "--caption", "Mine", "--out", tmp_path / "a.tex").stderr
    if shutil.which("pdflatex"):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\begin{document}"
            r"\begin{table}\input{bare}\caption{Mine}\end{table}\end{document}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True)


def test_a_baseline_with_more_images_or_another_order_is_scored_on_the_rows_own(tmp_path):
    run = open_run(SMALL, alpha=0)
    trial, images = run.trial(), np.arange(200)[::-1]
    save_predictions(tmp_path / "some.npz", trial.scores.take(images), trial.scenes.take(images))
    line = "--predictions", tmp_path / "some.npz", "--subset", "--baseline", "bundled", "--method", "prior"
    expected = cli_json("evaluate", "--data", SMALL, *line)["gain"]["mR-over-frontier"]
    found = report(tmp_path, *line, "--method", "frontier")
    assert found["images"].tolist() == [200] * 3
    assert found[OVER][1] == pytest.approx(expected)
    both = "--baseline", "bundled", "--baseline", tmp_path / "some.npz", "--subset"
    assert (
        "some.npz is of another task"
        in cli("report", "--data", SMALL, *both, "--out", tmp_path / "a.csv").stderr
    )
