import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Two test processes share the machine; more threads only make them fight.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """One workspace for the run, so that tests share its caches and never touch the user's."""
    os.environ["SGG_LENS_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty workspace, for a test that stores or removes things."""
    monkeypatch.setenv("SGG_LENS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
