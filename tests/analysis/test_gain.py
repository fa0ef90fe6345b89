import json
from dataclasses import replace

import numpy as np
import pytest

from sgg_core import (
    Adjustment,
    Comparison,
    Gain,
    InputError,
    Setting,
    export,
    on_shared_images,
    open_run,
    read_relatives,
)
from sgg_core.adjustment import CrossFitted, adjustment_of
from sgg_core.analysis.comparison import SOURCES
from sgg_core.analysis.gain import PARTS, Curve
from sgg_core.analysis.search import Query, search
from sgg_core.data.protocol import Protocol
from sgg_core.data.relatives import Relatives
from sgg_core.evaluation import pair_precision
from sgg_core.evaluation.pair_precision import pair_average_precision
from sgg_core.formats.relatives import BUNDLED_FILE, bundled_relatives, implications
from sgg_core.runs.from_predictions import imported_run
from sgg_core.support import ragged
from tests.generated import generated_trial, predictions_of
from tests.support import DATA, SLICE, cli, cli_json, needs_data

SMALL = "simulated:1500"


def plain_average_precision(trial, fitted):
    scenes, scores, matches = trial.scenes, trial.scores, trial.matches
    images = ragged.owners(scores.pairs.offsets)
    rows = [adjustment_of(fitted, image).apply(row[None])[0] for image, row in zip(images, scores.foreground)]
    values = np.array(rows) * scores.pair_confidence[:, None]
    scored = np.isin(images, scenes.triplet_images)
    for predicate, column in enumerate(values.T):
        true = np.flatnonzero((scenes.predicates == predicate) & trial.hit_weights.counted)
        offered = (matches.pairs[ragged.span(matches.offsets, triplet)] for triplet in true)
        best = [max(pairs, key=column.__getitem__) for pairs in offered if column[pairs].any()]
        precisions = [
            sum(column[other] >= column[pair] for other in set(best)) / (column[scored] >= column[pair]).sum()
            for pair in best
        ]
        yield 100 * sum(precisions) / len(true) if len(true) else np.nan


@pytest.mark.parametrize("mode", ["predcls", "sgcls", "sgdet"])
@pytest.mark.parametrize("seed", range(6))
def test_average_precision_is_its_plain_definition(monkeypatch, mode, seed):
    monkeypatch.setattr(pair_precision, "_CELLS", 70)
    random = np.random.default_rng(seed)
    trial = generated_trial(seed, mode, images=25, ties=seed % 2).under(
        Protocol.of(duplicates="dropped" if seed % 3 else "counted")
    )
    by_rank = [Adjustment(random.choice([0.5, 1, 4], (5, 2))) for _ in range(2)]
    for fitted in trial.unadjusted, by_rank[0], CrossFitted(tuple(by_rank), random.integers(2, size=25)):
        expected = list(plain_average_precision(trial, fitted))
        assert pair_average_precision(trial, fitted) == pytest.approx(expected, nan_ok=True)


def test_no_factor_moves_average_precision_and_learning_does():
    trial = generated_trial(1, images=200, ties=False)
    scores, factors = trial.scores, np.float32([1, 2, 8, 0.25, 16])
    learned = scores.foreground.copy()
    learned[trial.matches.pairs, trial.scenes.predicates[trial.matches.triplets]] += 0.2

    def change(foreground, method="none"):
        before, after = (
            open_run(trial.scenes, predictions=replace(scores, foreground=each))
            for each in (scores.foreground, foreground)
        )
        return Gain(Comparison(before.evaluate(), after.evaluate(method))).average_precision["change"]

    assert not change(scores.foreground * factors).any()
    assert not change(scores.foreground, "frontier").any()  # cross-fitted
    assert (change(learned) > 0).all()


@pytest.mark.parametrize("protocol", ["sgb", "open-images", "vrd", "sgbench", "r1-sgg"])
@pytest.mark.parametrize("graph_constraint", [True, False])
def test_the_parts_add_up_and_each_opens_its_triplets(protocol, graph_constraint):
    before, after = (
        open_run(SMALL, alpha=alpha, protocol=protocol).evaluate(
            method, k=20, graph_constraint=graph_constraint
        )
        for alpha, method in ((0, "none"), (5, "tscm"))
    )
    gain = Gain(comparison := Comparison(before, after))
    for metric in "R", "mR":
        total = sum(gain.metrics[name] for name in PARTS if name.startswith(metric))
        assert total == pytest.approx(after.headline[metric] - before.headline[metric])
    assert gain.parts["triplets"].sum() > 0
    for (status, source), count in gain.parts["triplets"].items():
        assert len(search(after.scenes, Query(status=status, source=source), comparison)) == count


def test_what_skipping_different_images_changes_is_told_apart():
    trial = generated_trial(2, "sgdet", images=200, ties=False)
    scores = trial.scores
    fewer = scores.keep(np.ones(len(scores.objects), bool), ragged.owners(scores.pairs.offsets) % 2 == 0)
    rules = Protocol.of("openpsg", match="boxes")
    before, after = (
        imported_run(predictions_of("mine", trial.scenes, each)).counted_by(rules).evaluate()
        for each in (scores, fewer)
    )
    gain, kept = Gain(Comparison(before, after)), before.hits & after.hits
    rest = (after.outcome.hit_weights.recall_worth - before.outcome.hit_weights.recall_worth)[kept].sum()
    assert rest > 1 and f"R by a further {rest:+.2f}" in repr(gain)
    assert gain.parts["R"].sum() + rest == pytest.approx(gain.metrics["R-change"])


def test_a_change_is_sorted_by_the_word_on_the_side_that_misses():
    run = open_run("simulated:6000", alpha=0)
    before, after, names = run.evaluate(), run.evaluate("dlfe"), np.array(run.vocabulary.predicates)
    comparison, true = Comparison(before, after), names[after.scenes.predicates]
    for side, other, word, said, source in [
        (before, after, "sitting on", "on", "vaguer"),
        (before, after, "wears", "wearing", "synonym"),
        (after, before, "on", "riding", "finer"),
        (after, before, "on", "of", "other"),
    ]:
        changed = other.hits & ~side.hits & (true == word) & (names[side.said] == said)
        assert set(comparison.sources[changed]) == {list(SOURCES).index(source)}, (word, said)


def test_relatives_follow_chains_and_take_any_spelling():
    relatives = Relatives("mine", (("Lying_On", "laying on"),), (("lying on", "on"), ("on", "near")))
    assert implications(relatives, ("laying on", "lying on", "on", "near", "of")).astype(int).tolist() == [
        [1, 1, 1, 1, 0],
        [1, 1, 1, 1, 0],
        [0, 0, 1, 1, 0],
        [0, 0, 0, 1, 0],
        [0, 0, 0, 0, 1],
    ]


def test_the_bundled_list_is_all_of_vg150_and_serves_other_names_as_far_as_it_goes():
    predicates = open_run(SMALL).vocabulary.predicates
    as_a_users = implications(read_relatives(BUNDLED_FILE), predicates)
    assert (as_a_users == implications(bundled_relatives(), predicates)).all()
    assert implications(bundled_relatives(), ("riding", "on", "kick")).sum() == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"synonym": [["on", "in"]]}, "unknown field `synonym`"),
        ({"synonyms": ["on", "in"]}, "expected layout"),
        ({"vaguer": {"parkd on": "on"}}, "'parkd on', which is no predicate here. Try 'parked on'"),
        ({"synonyms": [["onn"]]}, "'onn', which is no predicate"),
    ],
)
def test_a_wrong_list_is_refused(tmp_path, content, message):
    (path := tmp_path / "mine.json").write_text(json.dumps(content))
    result = cli("evaluate", "--data", SMALL, "--baseline", "bundled", "--relatives", path)
    assert result.exit_code and message in result.stderr and not result.stdout


def test_the_command_gives_the_librarys_answers_with_the_users_list(tmp_path):
    (path := tmp_path / "mine.json").write_text('{"synonyms": [["on", "of"]]}', encoding="utf-16")
    line = "evaluate", "--data", SMALL, "--alpha", 5, "--method", "tscm", "--baseline", "bundled"
    found = cli_json(*line, "--relatives", path)["gain"]
    before, after = open_run(SMALL, alpha=0).evaluate(), open_run(SMALL, alpha=5).evaluate("tscm")
    gain = Gain(Comparison(before, after, read_relatives(path)))
    assert {name: found[name] for name in gain.metrics} == gain.metrics
    assert found["mR-from-vaguer"] == 0 > found["R-to-synonym"]
    assert "mine.json, which relates 2 of the 50" in " ".join(found["notes"])
    assert gain.verdict in cli(*line).stdout
    assert "model-written" in cli(*line).stdout
    assert "gain" not in cli_json(*line[:-2])


def test_a_baseline_is_a_model_a_file_or_a_run_and_is_compared_on_shared_images(home, tmp_path):
    path, line = tmp_path / "base.npz", ("--data", SMALL, "--method", "prior")
    assert not cli("export", "--data", SMALL, "--alpha", 0, "--out", path).exit_code
    assert not cli("data", "import", path, "--data", SMALL, "--name", "stored").exit_code
    gains = [cli_json("evaluate", *line, "--baseline", each)["gain"] for each in ("bundled", path, "stored")]
    assert [each["mR-change"] for each in gains] == pytest.approx([gains[0]["mR-change"]] * 3)
    assert "stored" in cli("evaluate", *line, "--baseline", "stord").stderr
    assert "--baseline too" in cli("evaluate", *line, "--relatives", BUNDLED_FILE).stderr

    listed = tmp_path / "a.jsonl"
    assert not cli("export", "--data", SMALL, "--alpha", 0, "--out", listed).exit_code
    lines = listed.read_text().splitlines()
    listed.write_text("\n".join(lines[:-100]))
    gain = cli_json("evaluate", *line, "--baseline", listed, "--subset")["gain"]
    assert gain["baseline"]["images"] == 200
    assert gain["mR-over-frontier"] is gain["mAP"] is None
    assert gain["mR-from-vaguer"] > 0 and "only lists triplets" in gain["verdict"]


def unbeaten(points):
    return sorted({p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)})


def test_a_point_that_another_beats_in_both_is_no_part_of_the_frontier():
    curve = Curve(np.array([60, 62, 61, 50, 50, 40]), np.array([20, 30, 25, 41, 42, 42])).unbeaten()
    assert np.array(curve).tolist() == [[50, 62], [42, 30]]


def test_scores_that_hold_a_cross_fitted_adjustment_have_no_average_precision(tmp_path):
    trial = generated_trial(1, images=100, ties=False)
    run = imported_run(predictions_of("mine", trial.scenes, trial.scores))
    export(run.evaluate("frontier"), tmp_path / "adjusted.npz")
    for after in run.evaluate("tscm"), open_run(predictions=tmp_path / "adjusted.npz").evaluate():
        gain = Gain(Comparison(*on_shared_images(run.evaluate(), after)))
        assert gain.metrics["mAP"] is None and "do not rank across folds" in repr(gain)
        assert "cross-fitted in 5 folds" in gain.on_fitting


def test_the_frontier_is_interpolated_and_its_ends_are_named():
    run = open_run("simulated:6000", alpha=0)
    along = (run.evaluate(setting).headline for setting in Setting.of("frontier").along())
    points = unbeaten([(each["R"], each["mR"]) for each in along])
    after = run.evaluate("dlfe")
    gain = Gain(Comparison(run.evaluate(), after))
    assert gain.over_frontier == pytest.approx(
        after.headline["mR"] - np.interp(after.headline["R"], *zip(*points))
    )
    assert gain.verdict.endswith(f"gives {-gain.over_frontier:.1f} more at the same R.")

    trial = run.trial()
    better = trial.scores.foreground.copy()
    better[trial.matches.pairs, trial.scenes.predicates[trial.matches.triplets]] *= 3
    scores = replace(trial.scores, foreground=better)
    after = imported_run(predictions_of("better", trial.scenes, scores)).evaluate()
    gain = Gain(Comparison(run.evaluate(), after))
    assert gain.over_frontier == pytest.approx(after.headline["mR"] - points[-1][1])
    assert (
        f"less at its highest R, {after.headline['R'] - points[-1][0]:.1f} short of this run's."
        in gain.verdict
    )


def test_the_interval_over_the_frontier_holds_the_true_value_about_95_times_in_100():
    run, random = open_run("simulated:30000", alpha=0), np.random.default_rng(0)
    methods, covered = ("prior", "dlfe", "tscm"), []
    everyone = {each: run.evaluate(each) for each in (*methods, *Setting.of("frontier").along())}
    everyone = {name: (each.headline["R"], each.per_predicate) for name, each in everyone.items()}
    for _ in range(200):
        sample = run.on_some("test", random.integers(len(run.scenes()), size=2000), "")
        present = sample.trial().hit_weights.support > 0  # the others count 0 by definition
        points = {name: (recall, (each * present).mean()) for name, (recall, each) in everyone.items()}
        curve = unbeaten([point for name, point in points.items() if name not in methods])
        for method in methods:
            low, high = Gain(Comparison(sample.evaluate(), sample.evaluate(method))).intervals[
                "mR-over-frontier"
            ]
            covered.append(low <= points[method][1] - np.interp(points[method][0], *zip(*curve)) <= high)
    coverage = dict(zip(methods, np.reshape(covered, (-1, 3)).mean(axis=0)))
    print(coverage)
    assert min(coverage.values()) >= 0.88, coverage


@needs_data
@pytest.mark.parametrize(
    ("alpha", "method", "over"), [(5, "tscm", -4.4), (0, "dlfe", -10.6), (0, "prior", -1.4)]
)
def test_the_slice_has_the_figures_of_an_independent_computation(alpha, method, over):
    line = "--data", SLICE, "--alpha", alpha, "--method", method, "--baseline", "bundled"
    assert cli_json("evaluate", *line)["gain"]["mR-over-frontier"] == pytest.approx(over, abs=0.05)


@needs_data
def test_runs_of_different_tasks_are_refused():
    predcls, sgcls = (DATA / "reference" / mode for mode in ("predcls", "sgcls"))
    with pytest.raises(InputError, match="different tasks"):
        Comparison(*(open_run(SLICE, predictions=each).evaluate() for each in (predcls, sgcls)))
    result = cli("evaluate", "--data", SLICE, "--predictions", predcls, "--baseline", sgcls)
    assert result.exit_code and "different tasks" in result.stderr
