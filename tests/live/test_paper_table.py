import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sgg_core import Comparison, InputError, Report, best_on_validation, open_run, save_predictions
from sgg_core.reports import FORMATS, Entry
from sgg_core.reports.differences import Sample, difference
from sgg_core.runs.from_model import model_run
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.resampling import resamples_of
from tests.generated import generated_trial, predictions_of
from tests.support import cli

SMALL = "simulated:1500"


@pytest.fixture(scope="module")
def rows():
    run = open_run(SMALL, alpha=0)
    return [run.evaluate(), run.evaluate("prior", tau=0.5), run.evaluate("prior", tau=0)]


def seed_scores(seed, trial=None):
    trial = trial or generated_trial(1, images=60)
    return replace(
        trial.scores, foreground=np.random.default_rng(seed).random(trial.scores.foreground.shape, "f")
    ), trial


def seed_run(seed, trial=None):
    scores, trial = seed_scores(seed, trial)
    return imported_run(predictions_of(f"seed{seed}", trial.scenes, scores))


def column(table, metric):
    return [row.cells.get(("PredCls", metric)) for row in table.rows]


def test_columns_are_the_users_in_their_order_and_at_any_k(rows):
    table = Report.of(rows).paper_table(["ng-tail-mR@50", "R@7/100", "A@20"])
    assert table.frame["PredCls"].columns.tolist() == ["ng-tail-mR@50", "R@7", "R@100", "A@20"]
    metrics = rows[1].run.evaluate(rows[1].setting, k=7).result().metrics
    assert table.frame["PredCls"].iloc[1].to_dict() == {name: metrics[name] for _, name in table.columns}


def test_bold_intervals_and_marks_agree_with_the_comparison(rows):
    table = Report.of(rows).paper_table("R@100,mR@100,zR@100", intervals=True)
    change = Comparison(*rows[:2]).headline()
    for name in "R", "mR":
        first, moved, same = column(table, f"{name}@100")
        assert moved.interval == change.loc[name, "after interval"]
        assert np.sign(change.loc[name, "change interval"]).tolist() == [moved.difference] * 2
        assert (first.difference, same.difference) == (None, 0)
    assert [cell.best for cell in column(table, "R@100")] == [True, False, True]
    assert "There is no such test for zR@100." in table.notes
    assert column(Report.of(rows).paper_table("R@100", against=2), "R@100")[0].difference == 1
    own = Report.of([*rows[:2], Entry(rows[2], baseline=rows[1])]).paper_table("R@100")
    assert column(own, "R@100")[2].difference == 1


@pytest.mark.parametrize("metric", ["R@AVG", "MR@50", "ng-head-mR@20", "present-mR@100"])
def test_resamples_scatter_around_their_metric(rows, metric):
    draws = resamples_of(rows[1], metric)
    assert abs(draws.mean() - rows[1].result().metrics[metric]) < draws.std() / 2


def test_rows_of_other_images_are_neither_ranked_nor_tested_against_each_other(rows):
    table = Report.of([rows[0], rows[1].run.evaluate("prior", split="val")]).paper_table("R@100")
    assert [(cell.best, cell.difference) for cell in column(table, "R@100")] == [(False, None)] * 2


def as_if_standard(run):
    return model_run(run.card, replace(run.dataset, standard=True), run.mode).counted_by(run.protocol)


def test_published_rows_compete_only_on_the_standard_split(rows):
    table = Report.of(rows[:1]).paper_table("ng-tail-mR@50/100", published="dlfe:motifs")
    assert [row.method + row.marks for row in table.rows[-2:]] == ["STL†", "DLFE†"]
    assert [cell.value for cell in table.rows[-1].cells.values()] == [31.8, 44.6]
    assert not any(cell.best for cell in column(table, "ng-tail-mR@100"))
    assert any("Not comparable" in note for note in table.notes)

    standard = as_if_standard(rows[0].run).evaluate()
    table = Report.of([standard]).paper_table("ng-tail-mR@100", published="dlfe:motifs")
    assert (table.rows[-1].marks, column(table, "ng-tail-mR@100")[-1].best) == ("", True)


def test_published_groups_do_not_compare_with_a_users_own_tail():
    own = as_if_standard(open_run(SMALL, alpha=0, groups={"tail": ["on"]})).evaluate()
    assert Report.of([own]).paper_table("ng-tail-mR@100", published="dlfe:motifs").rows[-1].marks == "†"


def test_runs_of_one_name_and_mode_are_seeds():
    seeds = [seed_run(seed).evaluate(k=5) for seed in range(3)]
    table = Report.of(seeds, "mine").paper_table("R@5")
    values, (cell,) = [each.headline["R"] for each in seeds], column(table, "R@5")
    assert (cell.value, cell.deviation) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    assert cell.deviation > 0 and table.flat().iloc[0].tolist()[:2] == ["mine", "No adjustment"]
    with pytest.raises(InputError, match="different images"):
        Report.of([seeds[0], seed_run(1, generated_trial(2)).evaluate()], "mine").paper_table()


def test_the_test_over_seeds_is_welchs_or_the_paired_one_and_adds_the_images():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(200):
        a, b = random.normal(1, 1, 4), random.normal(0, 0.5, 4)
        for runs, reference in (
            ("wxyz", stats.ttest_ind(a, b, equal_var=False)),
            ("abcd", stats.ttest_rel(a, b)),
        ):
            verdict = difference(Sample(tuple("abcd"), a, None), Sample(tuple(runs), b, None))
            assert verdict == np.sign(reference.statistic) * (reference.pvalue < 0.05)
            verdicts.add(verdict)
    assert {0, 1} <= verdicts
    steady = [Sample(("a", "b"), np.array([mean, mean + 0.01]), None) for mean in (1.0, 0.0)]
    assert difference(*steady) == 1
    assert difference(*(replace(each, resamples=random.normal(0, 1, 1000)) for each in steady)) == 0


def test_seeds_of_one_model_are_rarely_marked_as_different():
    random = np.random.default_rng(1)

    def sample(runs):
        return Sample(tuple(runs), random.normal(30, 1, len(runs)), np.zeros(10))

    for first, second in ("abc", "xyz"), ("abc", "x"):
        assert np.mean([difference(sample(first), sample(second)) != 0 for _ in range(1000)]) < 0.07


def test_the_command_gives_each_method_its_own_values_or_its_best(tmp_path):
    methods = "none", "tscm alpha=5 beta=2 label='Ours (two ranks)'", "prior"
    options = [part for method in methods for part in ("--method", method)]
    out = "--columns", "mR@100", "--label", "tab:main", "--out"
    assert (
        cli(
            "report", "--data", SMALL, "--alpha", 0, *options, "--best", "F", *out, tmp_path / "t.csv"
        ).exit_code
        == 0
    )
    frame, run = pd.read_csv(tmp_path / "t.csv"), open_run(SMALL, alpha=0)
    best = best_on_validation(run.evaluate("prior"), "F", any_method=False).setting
    expected = [run.evaluate(), open_run(SMALL, alpha=5).evaluate("tscm", beta=2), run.evaluate(best)]
    assert frame["method"].tolist() == ["No adjustment", "Ours (two ranks)", "Prior adjustment, tuned"]
    assert frame["value"].tolist() == pytest.approx([each.headline["mR"] for each in expected])
    assert best.label in frame["notes"][0] and "Simulated" in frame["notes"][0]


def test_the_command_names_each_file(tmp_path):
    options = []
    for seed, name in enumerate("AAB"):
        scores, trial = seed_scores(seed)
        save_predictions(tmp_path / f"{seed}.npz", scores, trial.scenes)
        options += ["--predictions", tmp_path / f"{seed}.npz", "--name", name]
    for suffix in FORMATS:
        assert cli("report", *options, "--columns", "R@5", "--out", tmp_path / f"t{suffix}").exit_code == 0
    frame = pd.read_csv(io.BytesIO((tmp_path / "t.csv").read_bytes()))
    assert frame[["model", "seeds"]].to_numpy().tolist() == [["A", 2], ["B", 1]]
    assert f"$\\pm$ {frame['deviation'][0]:.1f}" in (tmp_path / "t.tex").read_text("utf-8")
    assert f"± {frame['deviation'][0]:.1f}" in (tmp_path / "t.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--columns", "mR"], "a metric and its k"),
        (["--columns", "mr@100"], "These rows have mR"),
        (["--label", "a}b"], "only letters"),
        (["--published", "DLFE:Motif"], "Choose from KERN"),
        (["--published", "TsCM", "--columns", "F@100"], "gives none of"),
        (["--against", "2"], "no row 2"),
        (["--method", "prior tau"], "each of its values once"),
        (["--method", "prior tau=0.1 best=F"], "Leave out best, or the value of tau"),
        (["--method", "prior", "--beta", "2"], "applies to none"),
        (["--name", "a", "--name", "b"], "one name for all"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, options, message):
    result = cli("report", "--data", SMALL, "--alpha", 0, *options, "--out", tmp_path / "t.tex")
    assert (result.exit_code, message in result.stderr, list(tmp_path.iterdir())) == (1, True, []), (
        result.stderr
    )
