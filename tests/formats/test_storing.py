"""Datasets and runs kept under a name: from the command line, from uploads and from the Data page."""

import io
import shutil
import zipfile

import pytest

from sgg_core import limits
from sgg_core.catalog.datasets import add_dataset, dataset_names, open_dataset
from sgg_core.catalog.imports import add_run, open_predictions, run_names
from sgg_core.catalog.uploads import unpacked
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Choices
from tests.app_support import open_page
from tests.formats import writers
from tests.support import cli, cli_json

TRAIN, TEST = writers.some_graphs(20), writers.some_graphs(10, first_id=500)


@pytest.fixture
def data(home, tmp_path):
    folder = writers.coco(tmp_path / "data", train=TRAIN, test=TEST)
    (folder / "test" / "500.jpg").write_bytes(b"photo")
    return folder


def upload(name, content):
    file = io.BytesIO(content)
    file.name = name
    return file


def zipped(folder, **extra):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder.parent))
        for name, text in extra.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_a_stored_run_outlives_its_files(data, tmp_path):
    scored = writers.predictions_pth(tmp_path / "run", TEST, writers.outputs(TEST))
    fit = writers.plain(tmp_path / "run" / "fit.npz", TRAIN, writers.outputs(TRAIN))
    method = ("--method", "frontier")
    expected = cli_json("evaluate", "--predictions", scored, "--fit", fit, "--data", data, *method)
    assert cli("data", "add", data, "--name", "мои").exit_code == 0
    assert (
        "PredCls, 10 images"
        in cli("data", "import", scored, "--name", "run", "--fit", fit, "--data", "мои").stdout
    )
    shutil.rmtree(data)
    shutil.rmtree(scored.parent)
    assert cli("data", "clean").exit_code == 0
    stored = cli_json("evaluate", "--predictions", "run", *method)
    assert stored["metrics"] == expected["metrics"] and not stored["cross_fitted"]
    assert cli_json("data", "list")["runs"][0]["dataset"] == "мои"


def forget_the_kept_dataset(home, run):
    """As a run of format 1 is."""
    shutil.rmtree(home / "runs" / run / "dataset")


@pytest.mark.parametrize("write", [writers.eval_results, writers.plain_file])
@pytest.mark.parametrize("stored_earlier", [False, True])
def test_nothing_done_to_its_dataset_changes_a_run(data, home, tmp_path, write, stored_earlier):
    def result():
        return cli_json("evaluate", "--predictions", "run", "--method", "prior")

    add_dataset(data, "mine", copy_photos=True)
    add_run(write(tmp_path / "run", TEST, writers.outputs(TEST)), "run", "mine")
    before = result()
    assert open_predictions("run").dataset.photo("test", "500.jpg").read_bytes() == b"photo"
    if stored_earlier:
        forget_the_kept_dataset(home, "run")
    assert "The run run was imported with it" in cli("data", "remove", "dataset", "mine").stdout
    assert result() == before
    other = writers.coco(tmp_path / "other", train=TRAIN[:3], test=writers.some_graphs(10, 500, seed=1))
    (other / "test" / "500.jpg").write_bytes(b"another photo")
    add_dataset(other, "mine", copy_photos=True)
    assert result() == before and open_predictions("run").dataset.photo("test", "500.jpg") is None


def test_a_run_outlives_a_dataset_that_was_given_by_its_path(data, tmp_path):
    add_run(writers.plain_file(tmp_path, TEST, writers.outputs(TEST)), "run", str(data))
    before = cli_json("evaluate", "--predictions", "run")
    shutil.rmtree(data)
    assert cli_json("evaluate", "--predictions", "run") == before


def test_provenance_names_the_file_that_was_fitted_on(data, tmp_path):
    scored = writers.eval_results(tmp_path / "test", TEST, writers.outputs(TEST))
    fit = writers.eval_results(tmp_path / "held out", TRAIN, writers.outputs(TRAIN))
    add_run(scored, "by path", fit=fit)
    with unpacked([upload("other images.pytorch", fit.read_bytes())]) as path:
        add_run(scored, "uploaded", str(data), path)
    for run, name in (("by path", "held out/eval_results.pytorch"), ("uploaded", "other images.pytorch")):
        assert cli_json("evaluate", "--predictions", run, "--method", "frontier")["fitted_on"].startswith(
            name
        )


def test_a_runs_rewritten_scores_go_with_it(data, home, tmp_path):
    graphs = TEST + TRAIN[:1]
    add_run(writers.plain_file(tmp_path, graphs, writers.outputs(graphs)), "run", str(data))
    open_predictions("run")
    assert len(list(home.glob("cache/scores-*"))) == 1
    assert cli("data", "remove", "run", "run").exit_code == 0
    assert not list(home.glob("cache/scores-*"))


def test_a_zip_works_by_its_path(data, home, tmp_path):
    folder = writers.eval_results(tmp_path / "run", TEST, writers.outputs(TEST)).parent
    (archive := tmp_path / "data.zip").write_bytes(zipped(data))
    (run := tmp_path / "run.ZIP").write_bytes(zipped(folder))
    expected = cli_json("evaluate", "--data", data, "--predictions", folder)
    assert cli_json("evaluate", "--data", archive, "--predictions", run) == expected
    assert cli("data", "add", archive, "--name", "mine").exit_code == 0
    assert cli("data", "import", run, "--name", "run", "--data", "mine").exit_code == 0
    assert cli("data", "clean").exit_code == 0
    assert open_predictions("run").dataset.photo("test", "500.jpg").read_bytes() == b"photo"
    (data / "test" / "_annotations.coco.json").write_text("{")
    archive.write_bytes(zipped(data))
    assert cli("data", "info", archive).stderr.startswith(
        "Error: data.zip/data/test/_annotations.coco.json is cut"
    )


def test_a_run_that_does_not_fit_is_not_stored(data, tmp_path):
    with pytest.raises(InputError, match="names none"):
        add_run(writers.predictions_pth(tmp_path, TEST[:3], writers.outputs(TEST[:3])), "run", str(data))
    assert run_names() == []


def test_a_run_that_its_file_to_fit_on_cannot_fit_is_not_stored(data, tmp_path):
    scored = writers.eval_results(tmp_path, TEST, writers.outputs(TEST))
    assert "is also scored" in cli("data", "import", scored, "--name", "run", "--fit", scored).stderr
    assert run_names() == []


@pytest.mark.parametrize("option", ["--data", "--predictions"])
def test_a_tilde_that_names_no_user_is_a_missing_path(home, option):
    assert "at ~no-such-user/x" in cli("evaluate", option, "~no-such-user/x").stderr


def test_an_upload_copies_no_photo_from_the_users_own_folder(data, home, tmp_path):
    (photo := tmp_path / "501.jpg").write_bytes(b"photo")
    dataset = add_dataset(data, "mine", Choices(photos=str(tmp_path)), copy_photos=True)
    assert dataset.photo("test", "501.jpg") == photo
    assert [path.name for path in home.rglob("*.jpg")] == ["500.jpg"]


@pytest.mark.parametrize("name", ["taken", "vg150", "Simulated", "", "../up", ".hidden"])
def test_a_name_overwrites_nothing(data, name):
    first = add_dataset(data, "taken")
    assert cli("data", "add", data, "--name", name).exit_code == 1
    assert dataset_names() == ["simulated", "taken"] and open_dataset("taken") is first


def test_removal_spares_the_users_files_and_frees_the_name(data, tmp_path):
    before = sorted(data.rglob("*"))
    assert add_dataset(data, "mine").photo("test", "500.jpg") == data / "test" / "500.jpg"
    assert cli("data", "remove", "dataset", data).exit_code == 1
    assert cli("data", "remove", "dataset", "mine").exit_code == 0
    assert sorted(data.rglob("*")) == before
    assert len(add_dataset(writers.coco(tmp_path / "other", test=TEST[:2]), "mine").split("test")) == 2


def test_an_uploaded_zip_keeps_its_photos_and_nothing_else(data, home):
    with unpacked([upload("data.ZIP", zipped(data, **{"__MACOSX/data/._x": "", ".DS_Store": ""}))]) as path:
        add_dataset(path, "mine", copy_photos=True)
    assert not path.exists()
    assert open_dataset("mine").photo("test", "500.jpg").read_bytes() == b"photo"
    with unpacked([upload("data.zip", zipped(data, **{"../notes.txt": ""}))]) as path:
        assert list(home.parent.rglob("notes.txt")) == [path / "notes.txt"]


def test_uploads_are_refused_by_their_own_names(data, monkeypatch):
    def refusal(*files):
        with pytest.raises(InputError) as caught, unpacked(files) as path:
            add_dataset(path, "mine")
        return str(caught.value)

    assert refusal(upload("psg.json", b'{"data": [')).startswith("psg.json is cut off")
    assert refusal(upload("a.zip", zipped(data)[:-30])).startswith("a.zip is cut off")
    assert "Two files are called a.json" in refusal(upload("a.json", b""), upload("a.json", b""))
    monkeypatch.setattr(limits, "UNPACKED_SIZE", limits.Limit(1, "MB when unpacked"))
    assert "the limit is 1" in refusal(upload("a.zip", zipped(data, zeros=bytes(2_000_000))))


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def test_the_page_imports_an_upload(data, tmp_path, monkeypatch):
    folder = writers.eval_results(tmp_path / "run", TEST, writers.outputs(TEST)).parent
    app = open_page(monkeypatch, "data")
    assert "Upload files or give a path" in click(app, "Import").error[0].value
    files = [(path.name, path.read_bytes(), "application/octet-stream") for path in folder.iterdir()]
    app.file_uploader(key="run-files-0").set_value(files)
    app.text_input(key="run-name").set_value("mine")
    assert "PredCls" in click(app, "Import").success[0].value
    assert app.selectbox(key="model").value == "mine (imported)"


def test_the_page_adds_lists_and_removes(data, monkeypatch):
    app = open_page(monkeypatch, "data", **{"data-view": "Add a dataset"})
    app.text_input(key="dataset-path").set_value(f'"{data}"')
    app.text_input(key="dataset-name").set_value("__mine__")
    assert r"\_\_mine\_\_" in click(app, "Add").success[0].value
    assert app.selectbox(key="data").value == "__mine__"
    app = open_page(monkeypatch, "data", **{"data-view": "Stored"})
    assert app.dataframe[0].value["images"].tolist() == ["18 train, 2 val, 10 test"]
    app.selectbox(key="remove-dataset").set_value("__mine__").run()
    click(app, "Remove")
    assert dataset_names() == ["simulated"]


@pytest.mark.parametrize("view", ["Import predictions", "Add a dataset", "Stored"])
def test_a_visitor_can_only_look(data, monkeypatch, view):
    add_dataset(data, "mine")
    page = open_page(monkeypatch, "data", address="0.0.0.0", data="mine", **{"data-view": view}).main
    assert not (page.button or page.text_input or page.file_uploader)
    assert page.dataframe[0].value["images"].tolist() == [18, 2, 10]
