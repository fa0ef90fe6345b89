import numpy as np
import pytest

from sgg_core.data.label_record import LabelRecord
from sgg_core.debias import METHODS
from sgg_core.debias.adaptive import Bounds, bound_weights, for_card
from sgg_core.debias.evidence import Evidence, Examples
from sgg_core.debias.label_frequency import dlfe_frequencies, train_est_frequencies
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from tests.generated import generated_trial


@pytest.fixture(scope="module")
def trial():
    return generated_trial(3, images=120, ties=False)


@pytest.fixture(scope="module")
def evidence(trial):
    return Evidence.of(trial, "a test")


def annotated_rows(trial):
    pairs = {tuple(ends): row for row, ends in enumerate(trial.scores.pairs.ends.tolist())}
    triplets = zip(map(tuple, trial.scenes.pairs.ends.tolist()), trial.scenes.predicates)
    return [(trial.scores.foreground[pairs[ends]], truth) for ends, truth in triplets if ends in pairs]


@pytest.mark.parametrize("tail_weight", [0, 0.5, 1])
def test_no_factor_gets_more_weight_right_than_the_fitted_one(trial, evidence, tail_weight):
    weights, table = (
        bound_weights(evidence.priors, tail_weight),
        Setting.of("adaptive", beta=10, tail_weight=tail_weight).fit(evidence).factors,
    )
    for predicate, rank in np.ndindex(table.shape):
        cell = [(row, truth) for row, truth in annotated_rows(trial) if np.argsort(-row)[rank] == predicate]
        rows, truths = map(np.array, zip(*cell))

        def right(factor, rows=rows, truths=truths, predicate=predicate):
            scaled = rows * np.where(np.arange(5) == predicate, factor, 1)
            return weights[truths][scaled.argmax(axis=1) == truths].sum()

        best = max(map(right, np.geomspace(1e-3, 1e9, 600)))
        assert right(table[predicate, rank]) >= best - 1e-9
        assert table[predicate, rank] == 1 or right(table[predicate, rank]) > right(1)


def test_a_factor_is_the_geometric_middle_of_its_best_interval():
    rows = np.float32([[0.4, 0.2], [0.8, 0.1]])  # predicate 1 needs more than × 2, and less than × 8
    table = Bounds.of(Examples.of(rows, np.array([1, 0])), 2).best_factors(np.ones(2))
    assert table == pytest.approx(np.array([[0.25, 1], [1, 4]]))


def test_a_factor_stays_1_when_one_kind_of_bound_is_missing():
    assert (
        Bounds.of(Examples.of(np.float32([[0.4, 0.2]]), np.array([1])), 2).best_factors(np.ones(2)) == 1
    ).all()


def test_eq_26_draws_equally_many_of_each_kind(evidence):
    every = Bounds.of(evidence.examples, 5)
    balanced = every.balanced()
    for predicate, rank in np.ndindex(5, 5):
        lower = every.cell(predicate, rank)[1] == predicate
        drawn = balanced.cell(predicate, rank)[1] == predicate
        assert drawn.sum() == (~drawn).sum() == min(lower.sum(), (~lower).sum())


def test_beta_0_and_tau_0_change_nothing(trial, evidence):
    for setting in Setting.of("adaptive", beta=0), Setting.of("prior", tau=0):
        assert (trial.outcome(setting.fit(evidence)).ranks == trial.outcome().ranks).all()


def test_prior_divides_by_the_floored_share():
    evidence = Evidence.without_scores("a test", np.array([15, 0, 4]))
    assert Setting.of("prior", tau=1).fit(evidence).factors == pytest.approx([20 / 15, 20, 5])


def test_frontier_follows_its_formula_and_cancels_a_per_class_scale(trial, evidence):
    scenes = trial.scenes
    images = [part for part in np.split(scenes.predicates, scenes.pairs.offsets[1:-1]) if len(part)]
    share = np.mean([np.bincount(image, minlength=5) / len(image) for image in images], axis=0)
    expected = (0.4 * share + 0.6 / 5) / trial.scores.foreground.sum(axis=0)
    found = Setting.of("frontier", tail_weight=0.6).fit(evidence).factors
    assert found / found.sum() == pytest.approx(expected / expected.sum(), rel=1e-5)


def test_train_est_is_the_mean_score_on_a_predicates_own_pairs(trial, evidence):
    expected = [np.mean([row[c] for row, truth in annotated_rows(trial) if truth == c]) for c in range(5)]
    assert train_est_frequencies(evidence) == pytest.approx(expected)
    assert Setting.of("train-est").fit(evidence).factors == pytest.approx(1 / (np.array(expected) + 1e-5))


def test_dlfe_replays_any_momentum_and_gives_an_unseen_predicate_the_median():
    record = LabelRecord.from_batches(np.array([[0.5, np.nan, np.nan], [0.25, np.nan, 0.75]]))
    first, last = 0.2 * 0.25 + 0.8 * (0.2 * 0.5 + 0.8 * 0.03), 0.2 * 0.75 + 0.8 * 0.03
    assert dlfe_frequencies(record, 0.2) == pytest.approx([first, (first + last) / 2, last])


def test_sgdet_has_at_most_four_examples_a_triplet():
    trial = generated_trial(5, "sgdet", images=200, classes=1)
    matches, examples = np.diff(trial.matches.offsets), np.diff(trial.examples.offsets)
    assert matches.max() > 4
    assert (examples == np.minimum(matches, 4)).all()


def test_carried_evidence_fits_every_slider_position_as_the_whole_does(trial):
    whole, small = Evidence.of(trial, "a test"), for_card(Evidence.of(trial, "a test"))
    for setting in [*Setting.of("adaptive").everywhere(), Setting.of("adaptive", bounds="eq26")]:
        assert np.array_equal(setting.fit(small).factors, setting.fit(whole).factors)
    with pytest.raises(InputError, match="in steps of"):
        Setting.of("adaptive", tail_weight=0.33).fit(small)


@pytest.mark.parametrize("method", METHODS)
def test_a_setting_comes_back_from_its_key(method):
    assert all(Setting.parse(setting.key) == setting for setting in Setting.of(method).everywhere())


@pytest.mark.parametrize(
    ("method", "values", "message"),
    [
        ("best", {}, "no method"),
        ("prior", {"beta": 3}, "beta does not apply"),
        ("adaptive", {"beta": 11}, "whole number from 0 to 10"),
        ("adaptive", {"beta": 1.5}, "whole number"),
        ("frontier", {"tail_weight": float("nan")}, "from 0 to 1"),
        ("adaptive", {"bounds": "other"}, "one of weighted, eq26"),
    ],
)
def test_a_wrong_setting_is_refused(method, values, message):
    with pytest.raises(InputError, match=message):
        Setting.of(method, **values)
