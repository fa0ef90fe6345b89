from dataclasses import replace

import numpy as np
import pytest
import torch

from sgg_core import InputError, open_run, save_predictions
from sgg_core.debias import steps
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.populations import Populations
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.models.losses import PLoss
from sgg_core.runs.spec import RunSpec
from sgg_core.runs.tuning import best_on_validation
from tests.generated import generated_trial
from tests.support import cli, cli_json

DATA = "simulated:1500"
POPULATIONS = Populations.around(np.random.default_rng(0).random((6, 2)), np.array([900, 300, 40, 20, 5, 1]))


def rows_of(scores):
    return np.column_stack([scores.background, scores.foreground])


def derived(trial, alpha, rounds=3):
    step = DerivedAlpha(POPULATIONS, alpha, rounds)
    return rows_of(rescored(CandidatePairs.of(trial.scores, trial.scenes), step, ""))


@pytest.mark.parametrize("alpha", [1, 3, 5])
def test_the_fixed_point_is_the_minimum_of_p_loss(alpha):
    trial = generated_trial(0, predicates=6, images=4, ties=False)
    given = torch.from_numpy(rows_of(trial.scores))
    p, loss = (
        given / given.sum(1, keepdim=True),
        PLoss(POPULATIONS.members(alpha), POPULATIONS.counts).double(),
    )
    logits = p.double().log().requires_grad_()
    optimizer = torch.optim.LBFGS(
        [logits], max_iter=3000, tolerance_grad=1e-12, tolerance_change=0, line_search_fn="strong_wolfe"
    )

    def expected_loss():
        optimizer.zero_grad()
        total = (p * loss.by_class(logits)).sum()
        total.backward()
        return total

    optimizer.step(expected_loss)
    best = (logits.softmax(1) * given.sum(1, keepdim=True)).detach().numpy()
    assert np.abs(best - given.numpy()).max() > 0.1
    assert derived(trial, alpha, rounds=200) == pytest.approx(best, abs=2e-3)


def test_rows_keep_their_sums_and_zeros_in_pieces_and_on_disk(monkeypatch):
    trial = generated_trial(1, predicates=6, images=90)
    trial.scores.foreground[0], trial.scores.background[0] = 0, 0
    given, whole = rows_of(trial.scores), derived(trial, 2)
    assert whole.sum(axis=1) == pytest.approx(given.sum(axis=1), rel=1e-5)
    assert ((whole == 0) == (given == 0)).all()
    monkeypatch.setattr(steps, "_SCORES_A_PIECE", 100)
    monkeypatch.setattr(steps, "_MOST_IN_MEMORY", 100)
    assert derived(trial, 2) == pytest.approx(whole, rel=1e-6)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, trial = tmp_path_factory.mktemp("saved") / "mine.npz", open_run(DATA).trial()
    save_predictions(path, trial.scores, trial.scenes)
    return path


def test_a_trained_alpha_is_used_where_there_is_one_and_results_say_which():
    for options, source, model in [
        ((), "trained", "bundled, α 5\n"),
        (("--populations", "psi"), "trained", "bundled, α 5\n"),
        (("--populations", "context"), "derived", "bundled, α 5 (derived, context populations)\n"),
    ]:
        line = "evaluate", "--data", DATA, "--alpha", 5, *options
        assert cli_json(*line)["alpha_source"] == source
        assert f"Model: {model}" in cli(*line).stdout


@pytest.mark.parametrize("method", ["adaptive", "train-est", "frontier"])
def test_methods_are_fitted_on_the_derived_scores(saved, tmp_path, method):
    """An export of the derived scores is an ordinary file, which must give the same."""
    source = "--data", DATA, "--predictions", saved, "--alpha", 4, "--populations", "context"
    cli("export", *source, "--out", tmp_path / "derived.npz")
    again = cli_json(
        "evaluate", "--data", DATA, "--predictions", tmp_path / "derived.npz", "--method", method
    )
    found = cli_json("evaluate", *source, "--method", method)
    assert found["metrics"] == pytest.approx(again["metrics"])
    assert found["metrics"] != cli_json("evaluate", *source[:4], "--method", method)["metrics"]
    assert [(each["alpha"], each["alpha_source"], each["populations"]) for each in (found, again)] == [
        (4, "derived", "context")
    ] * 2


def test_dlfe_follows_a_derived_alpha_and_tde_refuses_it():
    plain, moved = open_run(DATA), open_run(DATA, alpha=10, populations="context")
    commonest = plain.counts.argmax()
    assert moved.evaluate("dlfe").fitted.factors[commonest] > plain.evaluate("dlfe").fitted.factors[commonest]
    with pytest.raises(InputError, match="trained, not derived"):
        moved.evaluate("tde")


def test_a_derived_alpha_has_no_adjustment_file(tmp_path):
    line = "export", "--data", DATA, "--alpha", 5, "--populations", "context", "--format", "adjustment"
    assert "not a set of factors" in cli(*line, "--method", "frontier", "--out", tmp_path / "a.json").stderr
    assert not list(tmp_path.iterdir())


def test_where_alpha_cannot_be_derived_the_reason_is_given(saved):
    assert RunSpec(DATA, predictions=str(saved)).possible_alphas == list(range(11))
    assert "training split" in RunSpec(predictions=str(saved)).why_no_alpha()
    run = open_run(DATA)
    focal = replace(run, card=replace(run.card, recipe=replace(run.card.recipe, loss="focal")))
    assert "focal" in focal.why_not_derived()
    assert "α 0" in open_run(DATA, alpha=3).why_not_derived()


def test_the_search_on_validation_covers_alpha_only_when_asked():
    spec = RunSpec("simulated:400", alpha=5, populations="context")
    start = spec.open().evaluate("frontier")
    by_alpha = [best_on_validation(spec.at(a).open().evaluate("frontier"), "F", False) for a in range(11)]
    assert best_on_validation(start, "F", False).alpha == 5
    assert best_on_validation(start, "F", False, spec) == max(by_alpha, key=lambda point: point.recalls["F"])


def test_alpha_is_not_derived_from_scores_that_were_exported_after_an_adjustment(tmp_path):
    cli("export", "--data", DATA, "--method", "frontier", "--out", tmp_path / "adjusted.npz")
    with pytest.raises(InputError, match="exported after an adjustment"):
        open_run(DATA, predictions=tmp_path / "adjusted.npz", alpha=5)
