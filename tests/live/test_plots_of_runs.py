"""Charts of several runs: a baseline, seeds, and the trade-off's curves."""

import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path

from sgg_core import Comparison, InputError, Setting, method, open_run, save_predictions
from sgg_core.debias import METHODS
from sgg_core.figures import curves, trade_off
from sgg_core.figures.style import SIDES
from sgg_core.reports import live
from sgg_core.reports.plots import OF_ONE_RUN, PLOTS, plot
from sgg_core.runs import tuning
from tests.live.test_plots import texts_of
from tests.support import cli

DATA = "simulated:600"
NOTE = "mean ± one standard deviation over"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Five seeds, as one model's scores with noise."""
    folder, run = tmp_path_factory.mktemp("seeds"), open_run(DATA, alpha=0)
    scores = run.trial().scores
    for seed in range(5):
        noise = np.random.default_rng(seed).uniform(0.3, 1, scores.foreground.shape).astype("f")
        noisy = replace(scores, foreground=scores.foreground * noise)
        save_predictions(folder / f"seed{seed}.npz", noisy, run.scenes())
    return [str(folder / f"seed{seed}.npz") for seed in range(5)]


@pytest.fixture(scope="module")
def runs(files):
    return [open_run(DATA, predictions=file) for file in files]


def against(befores, afters, *setting):
    return [Comparison(old.evaluate(), new.evaluate(*setting)) for old, new in zip(befores, afters)]


def traces(chart):
    return {trace.name: trace for trace in chart.data}


def in_order(chart, run, values):
    return values[..., [run.vocabulary.predicates.index(name) for name in chart.data[0].customdata]]


def test_bars_are_the_mean_of_the_seeds_and_a_shared_baseline_has_no_error_bars(runs):
    chart = plot("recall", against([runs[0]] * 3, runs[2:], "prior"), legend=["Base", "Ours"])
    recalls = in_order(chart, runs[0], np.array([run.evaluate("prior").per_predicate for run in runs[2:]]))
    base, ours = chart.data
    assert ours.y == pytest.approx(recalls.mean(0))
    assert ours.error_y.array == pytest.approx(recalls.std(0, ddof=1)) and max(ours.error_y.array) > 0
    assert base.error_y.array is None
    assert chart.layout.title.text == f"{NOTE} seeds: 1 of Base, 3 of Ours; simulated data"


def test_a_change_is_paired_on_the_same_runs_and_not_on_others(runs):
    old, new = (np.array([run.evaluate(each).per_predicate for run in runs]) for each in ("none", "prior"))
    paired = plot("change", against(runs[2::-1], runs[:3], "prior"))
    spread = (new - old)[:3].std(0, ddof=1)
    assert paired.data[0].error_y.array == pytest.approx(in_order(paired, runs[0], spread))
    apart = plot("change", against([runs[0], runs[1], runs[0]], runs[2:], "prior"))
    assert apart.data[0].y == pytest.approx(in_order(apart, runs[0], new[2:].mean(0) - old[:2].mean(0)))
    spread = np.sqrt(old[:2].var(0, ddof=1) + new[2:].var(0, ddof=1))
    assert apart.data[0].error_y.array == pytest.approx(in_order(apart, runs[0], spread))


def test_the_baselines_frontier_is_its_seeds_mean_and_its_band_reaches_one_deviation(runs):
    chart = plot("trade-off", against(runs[:2], runs[2:4]), curves="baseline-frontier")
    band, line, before, _ = chart.data
    along = Setting.of("frontier").along()
    values = np.array(
        [[[run.evaluate(s).headline[m] for m in ("R", "mR")] for s in along] for run in runs[:2]]
    )
    mean, spread = values.mean(0), values.std(0, ddof=1)
    assert len(line.x) == 21 and np.c_[line.x, line.y] == pytest.approx(mean)
    corners = np.array([band.x, band.y], float).T
    assert np.nanmax(corners, 0) == pytest.approx((mean + spread).max(0))
    assert np.nanmin(corners, 0) == pytest.approx((mean - spread).min(0))
    outlines = [Path(part[:-1]) for part in np.split(corners, 20)]
    for step in 0.95 * np.r_[np.eye(2), -np.eye(2)]:
        assert np.any([each.contains_points(mean + step * spread) for each in outlines], 0).all()
    recalls = [run.evaluate().headline["R"] for run in runs[:2]]
    assert (before.x[0], before.error_x.array[0]) == pytest.approx(
        (np.mean(recalls), np.std(recalls, ddof=1))
    )


@pytest.mark.parametrize("name", sorted({*PLOTS} - {*OF_ONE_RUN, "mR-parts", "R-parts"}))
def test_a_saved_chart_of_seeds_draws_their_spread_and_says_what_it_is(runs, name):
    svg = plot(name, against(runs[:2], runs[2:4], "prior")).printed(".svg")
    assert f"{NOTE} 2 seeds" in " ".join(texts_of(svg)) and b"stroke: #1f2933" in svg
    assert (b"opacity: 0.25" in svg and b"stroke-dasharray" in svg) == (name == "trade-off")


def test_what_are_not_seeds_of_one_model_are_refused_with_the_cause(runs):
    first, second = runs[:2]
    plain, other = open_run(DATA, alpha=0), open_run("simulated:300", alpha=0)
    retrained = replace(
        plain, source="other", card=replace(plain.card, recipe=replace(plain.card.recipe, loss="focal"))
    )
    for cause, seeds in {
        "the method: Prior adjustment, and Frontier": [first.evaluate("prior"), second.evaluate("frontier")],
        "R@100, and R@50": [first.evaluate(), second.evaluate(k=50)],
        "α 0, and α 5": [plain.evaluate(), open_run(DATA, alpha=5).evaluate()],
        "different images": [first.evaluate(), other.evaluate()],
        "loss: p-loss, and focal": [plain.evaluate(), retrained.evaluate()],
        "two settings": [first.evaluate("prior"), first.evaluate("prior", tau=1)],
    }.items():
        with pytest.raises(InputError, match=cause):
            plot("recall", [Comparison(each, each) for each in seeds])


def test_groups_of_different_predicates_are_not_set_side_by_side(runs):
    other = replace(runs[1], counts=runs[1].counts[::-1])
    with pytest.raises(InputError, match="different predicates in their head"):
        plot("groups", against([other], runs[:1]))


def test_only_the_chosen_curves_are_drawn_and_the_current_one_meets_its_star():
    run = open_run(DATA, alpha=0)
    change = Comparison(run.evaluate(), run.evaluate("tscm", tail_weight=0.8))
    own, _, star = plot("trade-off", change, curves=["tscm"]).data
    assert (star.x[0], star.y[0]) in zip(own.x, own.y)
    assert [*traces(plot("trade-off", change, curves="none"))] == ["before", "after"]
    assert [*traces(plot("trade-off", change, curves="frontier, tde"))][:2] == ["Frontier", "TDE"]
    reweighted = Comparison(change.before, run.evaluate("frontier", tail_weight=0.3))
    assert "Frontier" not in traces(plot("trade-off", reweighted))  # it is the baseline's own


@pytest.mark.parametrize(
    ("alpha", "name"), [(0, "AL-Adjustment (class-weighted)"), (5, "TsCM (class-weighted), α 5")]
)
def test_a_curve_is_called_tscm_only_with_p_loss(alpha, name):
    after = open_run(DATA, alpha=alpha).evaluate("prior")
    for chart in (
        plot("trade-off", Comparison(after, after)),
        curves.plane(tuning.curves(after), after, after),
    ):
        assert name in traces(chart) and ("TsCM" in chart.to_json()) == bool(alpha)
    shown = live.curve(after, "adaptive", {})
    assert shown["curve"] == name and ("TsCM" in str(shown)) == bool(alpha)


def test_no_two_curves_look_alike_in_colour_or_in_grey_and_none_like_a_side(monkeypatch):
    def new_method():
        return Setting.of(method(lambda pairs: pairs.scores)).method

    for number in range(100):
        monkeypatch.setitem(METHODS, f"mine{number}", new_method())
    listed = list(METHODS.values())[1:]
    looks = trade_off.looks([*listed, new_method(), new_method(), METHODS["prior"]])
    assert len(set(looks)) == len(looks)
    assert len({look.colour for look in looks[:12]}) == 12
    assert len({(look.symbol, look.dash) for look in looks[:35]}) == 35
    assert not {*SIDES.values(), "star", "diamond"} & {part for look in looks for part in look}
    assert trade_off.looks(listed[4:5]) == looks[4:5]  # whichever others are drawn


def test_the_command_takes_seeds_on_both_sides(files, runs, tmp_path):
    sides = [
        part for file, side in zip(files, ["--baseline"] * 2 + ["--predictions"] * 3) for part in (side, file)
    ]

    def texts(*options):
        result = cli("plot", *options, "--data", DATA, *sides, "--out", tmp_path / "a.svg")
        assert result.exit_code == 0 and len(re.findall("Before: |After: ", result.stderr)) == 5
        return texts_of((tmp_path / "a.svg").read_bytes())

    heads = [run.evaluate().recalls["head-mR"] for run in runs]
    assert {f"{np.mean(heads[:2]):.1f}", f"{np.mean(heads[2:]):.1f}"} <= set(texts("groups"))
    written = texts("trade-off", "--curves", "prior")
    assert {"Baseline's frontier", "Prior adjustment"} <= set(written) and "Frontier" not in written
    assert "2 of before, 3 of after; methods applied to the model of after" in " ".join(written)


def test_the_command_refuses_what_a_chart_cannot_show(files, tmp_path):
    for cause, options in {
        "cannot show seeds": ["confusion", "--predictions", files[1]],
        "or a baseline": ["factors", "--baseline", files[1]],
        "cannot be drawn for seeds": ["mR-parts", "--predictions", files[1]],
        "given twice": ["recall", "--predictions", files[0]],
        "one --alpha": ["recall", "--alpha", 0, "--alpha", 5],
        "no curves to choose": ["recall", "--curves", "prior"],
        "no curve 'priors'": ["trade-off", "--curves", "priors"],
        "needs the logits": ["trade-off", "--curves", "tde"],
    }.items():
        result = cli("plot", *options, "--data", DATA, "--predictions", files[0], "--out", tmp_path / "a.svg")
        assert result.exit_code == 1 and cause in result.stderr
    assert not (tmp_path / "a.svg").exists()
