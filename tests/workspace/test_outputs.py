"""Writing a user's file loses neither it nor any other."""

import signal
import stat
import subprocess
import sys

import pytest

from sgg_core.errors import InputError
from sgg_core.workspace import folders

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, modes and signals")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.json").write_text("old")
    return path


def test_a_failed_write_leaves_the_old_content(old):
    with pytest.raises(KeyboardInterrupt), folders.writing(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


@posix
def test_a_link_stays_a_link_and_the_file_keeps_its_mode(old):
    old.chmod(0o600)
    (link := old.with_name("link.json")).symlink_to(old)
    folders.write_file(link, b"new")
    assert link.is_symlink() and old.read_text() == "new" and stat.S_IMODE(old.stat().st_mode) == 0o600


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(InputError, match="is read-only"):
        folders.write_file(old, b"new")
    assert old.read_text() == "old"


@posix
def test_an_input_is_refused_under_any_of_its_names(old):
    (soft := old.with_name("soft")).symlink_to(old)
    (hard := old.with_name("hard")).hardlink_to(old)
    for name in (old, soft, hard, old.parent / ".." / old.parent.name / old.name):
        with pytest.raises(InputError, match="is one of the inputs"):
            folders.check_outputs([old.with_name("new"), name], [old])
    folders.check_outputs([old], [old.with_name("absent"), old.parent])


def test_a_failure_names_the_users_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.out\.json"):
        folders.write_file(tmp_path / "absent" / "out.json", b"new")


@posix
def test_the_next_write_removes_what_a_killed_writer_left_and_spares_a_living_one(old):
    script = f"""
import os, pathlib
from sgg_core.workspace import folders
with folders.writing(pathlib.Path({str(old)!r})) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert len(list(old.parent.iterdir())) == 2 and old.read_text() == "old"
    old.with_name(".notes.writing").write_text("the user's own")
    with folders.writing(old.with_name("a")) as living:
        living.write(bytes(100_000))
        folders.write_file(old.with_name("b"), b"b")
    assert {path.name for path in old.parent.iterdir()} == {"old.json", ".notes.writing", "a", "b"}
