"""The wheel alone must hold all that the app and the commands need."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sgg_app import launch
from tests.browser import browsing, needs_browser, serving
from tests.support import ROOT

PACKAGES = {"app": "sgg_app", "assets": "sgg_assets", "sgg_core": "sgg_core"}
SETTINGS = "sgg_app/settings/streamlit_config.toml"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("wheel") / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    line = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source.parent, source]
    subprocess.run(line, check=True, capture_output=True)
    return next(source.parent.glob("*.whl"))


@pytest.fixture(scope="module")
def command(wheel):
    """In an environment that borrows this one's dependencies, but not its link to the working tree."""
    folder = wheel.parent / "environment"
    venv.create(folder)
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    line = [sys.executable, "-m", "pip", "--python", folder, "install", "--no-deps", wheel]
    subprocess.run(line, check=True, capture_output=True)
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("sgg-lens", path=paths["scripts"])


def test_it_holds_every_file_and_adds_only_sgg_names(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    wanted = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in names if ".dist-info/" not in name} == wanted | {SETTINGS}
    assert all(name.startswith("sgg_") and "__pycache__" not in name for name in names)


def test_it_starts_the_server_with_the_settings_at_the_top_of_the_repository(command, tmp_path):
    script = "from sgg_app import launch; print(launch.CONFIG); print(launch.server_config())"
    python = shutil.which("python", path=Path(command).parent)
    printed = subprocess.check_output([python, "-I", "-c", script], cwd=tmp_path, text=True)
    path, settings = printed.splitlines()
    assert Path(path).match(f"site-packages/{SETTINGS}")
    assert launch.CONFIG.samefile(ROOT / "streamlit_config.toml")
    assert settings == str(launch.server_config()) and "'server.address': '127.0.0.1'" in settings


def test_it_evaluates_from_another_folder(command, tmp_path):
    line = [command, "evaluate", "--data", "simulated:300", "--alpha", "5", "--method", "adaptive", "--json"]
    assert json.loads(subprocess.check_output(line, cwd=tmp_path))["metrics"]["R@100"] > 40


@needs_browser
def test_it_serves_the_app_from_another_folder(command, tmp_path):
    with (
        serving("--data", "simulated:300", command=[command], cwd=tmp_path) as (address, _),
        browsing() as page,
    ):
        page.goto(address)
        expect(page.get_by_test_id("live-mR")).to_contain_text(re.compile(r"\d"))


def test_it_draws_a_graph_from_another_folder(command, tmp_path):
    objects = [{"label": "man", "box": [20, 10, 200, 300]}, {"label": "shirt", "box": [40, 70, 180, 180]}]
    (tmp_path / "objects.json").write_text(json.dumps({"objects": objects}))
    photo = ROOT / "assets" / "samples" / "cameraman.jpg"
    subprocess.run(
        [command, "graph", photo, "--objects", "objects.json", "--out", "g.png"], cwd=tmp_path, check=True
    )
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
