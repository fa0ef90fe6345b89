import gc
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from sgg_core import InputError, Scenes, best_on_validation, method, open_dataset, open_run, sweep
from sgg_core.debias import METHODS, steps
from sgg_core.runs import tuning
from tests.support import cli, cli_json

DATA = "simulated:1500"
PLUGIN = """\
import numpy as np
from sgg_core import method

def count(pairs, triplets):
    return np.maximum(np.bincount(triplets.predicates, minlength=len(pairs.predicate_names)), 1)

@method(label="My prior", fit=count, strength=(0, 1.5))
def my_prior(pairs, counts, strength=0.5):
    return pairs.scores / counts**strength

@method
def broken(pairs):
    return pairs.scores[:, 1000]
"""


@pytest.fixture(autouse=True)
def only_built_in_methods():
    with patch.dict(METHODS):
        yield


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return "--data", DATA, "--plugin", tmp_path / "mine.py"


@pytest.fixture(scope="module")
def in_memory():
    trial = open_run(DATA).trial()
    return open_run(trial.scenes, predictions=trial.scores)


def count(pairs, triplets):
    return np.maximum(np.bincount(triplets.predicates, minlength=len(pairs.predicate_names)), 1)


@method(fit=count, strength=(0, 1.5))
def prior(pairs, counts, strength=0.5):
    return pairs.scores / counts**strength


def test_a_function_gives_what_the_built_in_method_gives_fitted_or_cross_fitted(in_memory, monkeypatch):
    monkeypatch.setattr(steps, "_SCORES_A_PIECE", 50_000)
    for run, cross_fitted in (open_run(DATA), False), (in_memory, True):
        own, built_in = run.evaluate(prior, strength=0.7), run.evaluate("prior", tau=0.7)
        assert own.result().metrics == pytest.approx(built_in.result().metrics, abs=0.02)
        assert (own.provenance.cross_fitted, own.provenance.setting) == (cross_fitted, "Prior, strength 0.7")


def test_it_can_be_swept_and_chosen_on_validation():
    own, built_in = open_run(DATA).evaluate(prior), open_run(DATA).evaluate("prior")
    assert sweep(own, 4).to_frame().to_numpy() == pytest.approx(
        sweep(built_in, 4).to_frame().to_numpy(), abs=0.02
    )
    best = best_on_validation(own, "R", any_method=False)
    assert best.setting.method is own.setting.method
    assert best.setting.values["strength"] < 0.5


def test_a_fit_sees_the_pairs_of_its_own_triplets_and_none_of_the_images_that_it_is_used_for(in_memory):
    def remember(pairs, triplets):
        rows = triplets.pairs[scored := triplets.pairs >= 0]
        assert scored.mean() > 0.9
        assert (pairs.subject_labels[rows] == triplets.subject_labels[scored]).all()
        assert (pairs.images[rows] == triplets.images[scored]).all()
        return set(pairs.image_ids)

    seen = []

    @method(fit=remember)
    def spy(pairs, fitted_ids):
        assert fitted_ids.isdisjoint(pairs.image_ids)
        held = [part for value in vars(pairs).values() for part in [value, *gc.get_referents(value)]]
        assert not any(isinstance(part, Scenes) for part in held)
        seen.extend(pairs.image_ids)
        return pairs.scores

    assert in_memory.evaluate(spy).headline == in_memory.evaluate().headline
    assert sorted(seen) == sorted(in_memory.scenes().image_ids)


def test_a_function_is_run_anew_with_the_variables_of_its_moment(in_memory):
    def keep(pairs):
        return pairs.scores * (np.arange(50) < kept)

    evaluations = []
    for kept in (50, 0):  # noqa: B007
        evaluations.append(in_memory.evaluate(keep))
    assert [each.result().metrics["ng-R@100"] > 0 for each in evaluations] == [True, False]


def test_a_parameter_without_a_range_takes_any_number(in_memory):
    def power(pairs, exponent=1):
        return pairs.scores**exponent

    assert in_memory.evaluate(power, exponent=2.5).setting.label == "Power, exponent 2.5"


def in_place(pairs):
    pairs.scores[:] = 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda pairs: pairs.scores.T, r"line \d+, in <lambda>: it returned an array of shape \(50, "),
        (lambda pairs: None, "it returned None"),
        (lambda pairs: np.log(pairs.scores), "negative scores"),
        (lambda pairs: pairs.scores * np.nan, "NaN or infinite"),
        (in_place, r"test_user_methods.py, line \d+ \(pairs.scores\[:\] = 0\): ValueError.*read-only"),
        (lambda pairs, k=3: pairs.scores, "an option named k"),
    ],
)
def test_a_mistake_is_reported_at_the_users_line(in_memory, function, message):
    with pytest.raises(InputError, match=message):
        in_memory.evaluate(function)


def test_a_plugin_gives_the_commands_its_methods_and_options(plugin):
    found = cli_json("evaluate", *plugin, "--method", "my-prior", "--strength", 0.25)
    assert found["setting"] == "My prior, strength 0.25"
    expected = cli_json("evaluate", "--data", DATA, "--method", "prior", "--tau", 0.25)
    assert found["metrics"] == pytest.approx(expected["metrics"], abs=0.02)


def test_a_plugins_scores_are_exported(plugin, tmp_path):
    expected = open_run(DATA).evaluate(prior).headline
    cli("export", *plugin, "--method", "my-prior", "--out", tmp_path / "mine.npz")
    assert open_run(predictions=tmp_path / "mine.npz").evaluate().headline == expected


@pytest.mark.parametrize(("command", "name"), [("plot", "width"), ("report", "best"), ("export", "format")])
def test_a_parameter_never_takes_the_place_of_a_commands_own_option(tmp_path, command, name):
    (tmp_path / "mine.py").write_text(f"import sgg_core\n@sgg_core.method\ndef blur(pairs, {name}=2.0): ...")
    assert f"an option named {name}. Rename" in cli(command, "--plugin", tmp_path / "mine.py").stderr


def test_a_plugins_failure_names_its_line(plugin):
    assert "mine.py, line 13 (return pairs.scores[:, 1000]): IndexError" in (
        cli("evaluate", *plugin, "--method", "broken").stderr
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("def f(pairs): ...", "declares no method"),
        ("import nothing_of_that_name", "line 1 (import nothing_of_that_name): ModuleNotFoundError"),
        ("def f(:", "SyntaxError"),
        ("import sgg_core\n@sgg_core.method\ndef frontier(pairs): ...", "that is taken"),
    ],
)
def test_a_plugin_that_cannot_be_used_says_why(tmp_path, content, message):
    (tmp_path / "mine.py").write_text(content)
    assert message in cli("evaluate", "--plugin", tmp_path / "mine.py").stderr


def test_scores_in_memory_are_of_a_split_or_of_their_own_scenes():
    model = open_run(DATA)
    test, val = model.trial("test"), model.trial("val")
    for data, fit in (DATA, val.scores), (open_dataset(DATA), (val.scores, val.scenes)):
        run = open_run(data, predictions=replace(test.scores, mode=None), fit=fit, alpha=3, name="epoch 7")
        assert (run.label, run.splits, run.mode) == ("epoch 7, α 3 (derived)", ("val", "test"), "predcls")
        assert run.without_p_loss.evaluate().result().metrics["R@100"] == model.evaluate().headline["R"]


def test_a_value_that_fails_is_left_out_and_named():
    @method(power=(0, 2, 0.5))
    def fragile(pairs, power=1.0):
        return pairs.scores ** (1 / power)

    evaluation = open_run(DATA).evaluate(fragile)
    best = best_on_validation(evaluation, any_method=False)
    assert best.setting.values["power"] > 0
    assert (
        best.failures[0].startswith("Fragile fails at 1 of its settings")
        and "ZeroDivision" in best.failures[0]
    )
    assert len(tuning.curves(evaluation)["Fragile"]) == tuning.CURVE_STEPS - 1
    assert tuning.failures(evaluation) == list(best.failures)
    with pytest.raises(InputError, match="ZeroDivision"):
        sweep(evaluation)
