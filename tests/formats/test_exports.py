import json

import numpy as np
import pytest

from sgg_core import open_run
from sgg_core.catalog.imports import open_predictions
from sgg_core.errors import InputError
from sgg_core.formats.writers.adjustment_file import load_adjustment
from tests.formats import writers
from tests.support import cli, cli_json

TEST, FIT = writers.some_graphs(40, first_id=500), writers.some_graphs(40)
METHODS = ["none", "adaptive", "frontier", "prior", "train-est"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    def results(graphs):
        return writers.eval_results(
            tmp_path_factory.mktemp("run"), graphs, writers.outputs(graphs, len(graphs[0].id))
        )

    return results(TEST), results(FIT)


def export(out, *arguments):
    result = cli("export", *arguments, "--out", out)
    assert result.exit_code == 0, result.stderr
    return out


@pytest.mark.parametrize("method", METHODS)
def test_plain_predictions_score_as_the_run_that_made_them(tmp_path, files, method):
    source = ("--predictions", files[0], "--method", method)
    made = cli_json("evaluate", *source, "-k", 2)
    again = cli_json("evaluate", "--predictions", export(tmp_path / "out.npz", *source), "-k", 2)
    assert again["metrics"] == made["metrics"]
    assert (again["method"], again["cross_fitted"]) == (method, method != "none")


def test_a_models_export_says_that_it_is_simulated_and_drops_a_spent_record(tmp_path):
    source = ("--data", "simulated:200", "--alpha", 5)
    plain = open_predictions(export(tmp_path / "plain.npz", *source))
    assert plain.provenance.alpha == 5 and plain.provenance.simulated
    dlfe = ("--method", "dlfe")
    imported = cli_json("evaluate", "--predictions", tmp_path / "plain.npz", *dlfe)["metrics"]
    assert imported["mR@100"] == pytest.approx(cli_json("evaluate", *source, *dlfe)["metrics"]["mR@100"])
    assert open_predictions(export(tmp_path / "dlfe.npz", *source, *dlfe)).label_record is None


def test_sgbench_evaluates_the_export(tmp_path, files):
    from sgbench.file import evaluate

    source = ("--predictions", files[0], "--method", "frontier")
    theirs = evaluate(tmp_path / "out.psg.json", export(tmp_path / "out.json", *source))
    ours = cli_json("evaluate", *source)["metrics"]
    for name in ("R@20", "mR@100"):
        assert 0 < 100 * theirs[name] == pytest.approx(ours[name])


@pytest.mark.parametrize("method", METHODS)
def test_the_adjustment_file_gives_the_exported_scores(tmp_path, files, method):
    source = ("--predictions", files[0], "--fit", files[1], "--method", method)
    path = export(tmp_path / "a.json", *source, "--format", "adjustment")
    scores, names = open_predictions(files[0]).scores.foreground, json.loads(path.read_text())["predicates"]
    adjusted = np.load(export(tmp_path / "out.npz", *source))["scores"][:, 1:]
    assert np.array_equal(load_adjustment(path).apply(scores), adjusted)
    assert np.array_equal(load_adjustment(path, names[::-1]).weights[::-1], load_adjustment(path).weights)
    with pytest.raises(InputError, match="'flying'"):
        load_adjustment(path, ["flying"])


def test_a_cross_fitted_run_exports_one_fit_and_says_on_what(tmp_path, files):
    path = export(
        tmp_path / "a.json", "--predictions", files[0], "--method", "frontier", "--format", "adjustment"
    )
    assert json.loads(path.read_text())["fitted_on"] == f"all images of {open_run(predictions=files[0]).name}"


def test_refusals_leave_files_as_they_were(tmp_path, files):
    out = export(tmp_path / "out.npz", "--predictions", files[0])
    content = out.read_bytes()
    for arguments, cause in [
        (("--predictions", out, "--out", out), "one of the inputs"),
        (("--predictions", files[0], "--method", "dlfe", "--out", out), "DLFE needs a record"),
        (("--predictions", out, "--out", tmp_path / "out.csv"), "must end in"),
        (("--predictions", out, "--out", tmp_path / "nowhere" / "out.npz"), "nowhere"),
    ]:
        assert cause in cli("export", *arguments).stderr
    assert list(tmp_path.iterdir()) == [out] and out.read_bytes() == content


def test_no_export_replaces_a_file_that_it_was_read_from(tmp_path, files):
    export(tmp_path / "a.json", "--predictions", files[0])
    truth, plain = tmp_path / "a.psg.json", export(tmp_path / "a.npz", "--predictions", files[0])
    for arguments in [
        ("--predictions", tmp_path, "--out", plain),
        ("--predictions", plain, "--data", truth, "--out", tmp_path / "a.json"),
        ("--predictions", files[0], "--out", files[0].with_name("visual_info.json")),
    ]:
        assert "one of the inputs" in cli("export", *arguments).stderr
