import json
import subprocess
import sys

import pytest

from sgg_core import open_run, save_predictions
from tests.support import cli, cli_json

DATA = ("--data", "simulated:1500")


def test_evaluate_defaults_to_alpha_0_unadjusted_and_says_that_it_is_simulated():
    found = cli_json("evaluate", *DATA)
    assert (found["alpha"], found["method"], found["mode"], found["images"]) == (0, "none", "predcls", 300)
    assert found["simulated"]
    assert not found["standard"]
    assert found["metrics"]["R@100"] == open_run(DATA[1]).evaluate().headline["R"]
    text = cli("evaluate", *DATA).stdout
    assert "Simulated scenes" in text
    assert f"{found['metrics']['mR@100']:.2f}" in text


def test_intervals_surround_their_metric_at_any_k():
    found = cli_json(
        "evaluate", *DATA, "--alpha", 5, "--method", "adaptive", "--beta", 2, "-k", 7, "--intervals"
    )
    assert {"R@7", "mR@100", "ng-F@20"} <= found["intervals"].keys()
    assert all(low < found["metrics"][name] < high for name, (low, high) in found["intervals"].items())


def test_a_sweep_gives_what_evaluate_gives_at_each_value():
    points = cli_json("sweep", *DATA, "--method", "frontier", "--steps", 5)["points"]
    assert [point["value"] for point in points] == [0, 0.25, 0.5, 0.75, 1]
    metrics = cli_json("evaluate", *DATA, "--method", "frontier", "--tail-weight", 0.25)["metrics"]
    assert points[1]["metrics"].items() <= metrics.items()
    assert points[0]["metrics"]["R@100"] > points[-1]["metrics"]["R@100"]
    assert "λ 0 to 1" in cli("sweep", *DATA, "--method", "frontier", "--steps", 2).stdout


def test_a_zero_shot_list_replaces_the_models_own(tmp_path):
    labels = open_run(DATA[1]).scenes("test").triplet_labels
    (tmp_path / "all.json").write_text(json.dumps((labels[:, [0, 2, 1]] + 1).tolist()))
    metrics = cli_json("evaluate", *DATA, "--zero-shot", tmp_path / "all.json")["metrics"]
    assert metrics["zR@100"] == pytest.approx(metrics["R@100"])


@pytest.mark.parametrize(
    ("content", "cause"), [("[[0, 1, 1]]", "counted from 1"), ("[[1, 1", "cut off"), ("{}", "layout")]
)
def test_a_bad_zero_shot_list_is_named(tmp_path, content, cause):
    (tmp_path / "list.json").write_text(content)
    result = cli("evaluate", *DATA, "--zero-shot", tmp_path / "list.json")
    assert result.exit_code == 1
    assert "list.json" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "--data", "nowhere"], "nowhere"),
        (["--data", "nowhere"], "nowhere"),
        (["evaluate", "--predictions", "gone.pytorch"], "gone.pytorch"),
        (["evaluate", *DATA, "--model", "nobody"], "no model named 'nobody'"),
        (["evaluate", "--predictions", ""], "predictions is empty"),
        (["evaluate", *DATA, "--beta", 3], "beta does not apply to method none"),
        (["evaluate", *DATA, "--fit", "other.npz"], "goes with predictions"),
        (["evaluate", *DATA, "--mode", "sgdet"], "needs photos"),
        (["sweep", *DATA, "--method", "train-est"], "no parameter to sweep"),
        (["report", *DATA, "--out", "report.pdf"], ".html, .csv, .tex"),
        (["report", *DATA, "--out", "missing/report.csv"], "missing/report.csv"),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(arguments, message):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_stored_scores_are_evaluated_without_the_heavy_libraries():
    arguments = ["evaluate", *DATA, "--method", "frontier"]
    cli(*arguments)
    script = f"""
import sys
from sgg_app.cli import main
main({arguments}, standalone_mode=False)
heavy = {{"torch", "umap", "transformers", "streamlit", "plotly", "h5py", "PIL", "pandas"}} & sys.modules.keys()
sys.exit(str(heavy) if heavy else 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_exported_validation_scores_come_back_as_simulated_validation_scores(tmp_path):
    cli("export", *DATA, "--split", "val", "--out", tmp_path / "val.npz")
    for data in (), DATA:
        found = cli_json("evaluate", "--predictions", tmp_path / "val.npz", *data)
        assert (found["split"], found["simulated"]) == ("val", True)


def test_a_family_to_fit_on_gives_the_member_of_the_scored_files_alpha(tmp_path):
    (tmp_path / "fit").mkdir()
    for alpha in (0, 5):
        cli("export", *DATA, "--alpha", alpha, "--split", "val", "--out", tmp_path / "fit" / f"{alpha}.npz")
    cli("export", *DATA, "--alpha", 5, "--out", tmp_path / "test.npz")
    scored = "evaluate", "--predictions", tmp_path / "test.npz", "--method", "frontier", "--fit"
    assert (
        cli_json(*scored, tmp_path / "fit")["metrics"]
        == cli_json(*scored, tmp_path / "fit" / "5.npz")["metrics"]
    )


def test_alpha_cannot_be_derived_without_training_annotations(tmp_path):
    trial = open_run(DATA[1]).trial()
    save_predictions(tmp_path / "mine.npz", trial.scores, trial.scenes)
    assert (
        "Name a dataset with a training split"
        in cli("evaluate", "--predictions", tmp_path / "mine.npz", "--alpha", 5).stderr
    )


def test_a_printed_variant_is_not_called_class_weighted():
    assert (
        cli_json("evaluate", *DATA, "--method", "adaptive", "--bounds", "eq26")["setting"]
        == "TsCM (Eq. 26), β 3"
    )


def test_an_export_spares_the_file_of_groups(tmp_path):
    (groups := tmp_path / "groups.json").write_text('{"novel": ["riding"]}')
    result = cli("export", "--data", "simulated:300", "--groups", groups, "--out", groups)
    assert "one of the inputs" in result.stderr and groups.read_text() == '{"novel": ["riding"]}'
