"""Fetching a pretrained model, from a stand-in for Hugging Face on this machine's loopback address."""

import errno
import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import transformers
from huggingface_hub import constants, hf_api
from huggingface_hub.utils import _http

from sgg_core.support.progress import reporting_to
from sgg_core.vision import pretrained
from sgg_core.vision.detector import Detector
from sgg_core.vision.pretrained import NoDetector
from tests.vision.support import save_tiny_owlv2

NAME, REVISION, WEIGHTS = "tests/owl", "1" * 40, "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        name = path.rpartition("/")[2]
        if NAME not in path:
            return self.answer(404, error="RepoNotFound")
        if "/tree/" in path:
            tree = [
                {"type": "file", "path": n, "size": len(c), "oid": digest(c)} for n, c in hub.files.items()
            ]
            return self.answer(200, json.dumps(tree).encode())
        if path.startswith("/api/"):
            listing = {"id": NAME, "sha": REVISION, "siblings": [{"rfilename": name} for name in hub.files]}
            return self.answer(200, json.dumps(listing).encode())
        if name not in hub.files:
            return self.answer(404, error="EntryNotFound")
        if name == WEIGHTS and self.command == "GET":
            hub.may_send.wait(60)
        return self.answer(200, hub.files[name], cut=hub.breaks_off and name == WEIGHTS)

    do_HEAD = do_GET

    def answer(self, status, content=b"", error="", cut=False):
        self.send_response(status)
        headers = {"Content-Length": len(content), "ETag": digest(content), "X-Repo-Commit": REVISION}
        for name, value in (headers | {"X-Error-Code": error}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if cut else content)

    def log_message(self, *_):
        pass


def digest(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {
        path.name: path.read_bytes() for path in save_tiny_owlv2(tmp_path_factory.mktemp("owl")).iterdir()
    }


@pytest.fixture
def hub(files, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files, server.requests, server.breaks_off, server.may_send = (
        dict(files),
        [],
        False,
        threading.Event(),
    )
    server.may_send.set()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(_http.time, "sleep", lambda seconds: None)  # between the hub's retries
    _http.close_session()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    _http.close_session()


def refusal(name=NAME):
    with pytest.raises(NoDetector) as caught:
        _ = Detector(name).network
    return str(caught.value)


def test_the_first_use_downloads_with_progress_and_later_ones_need_no_network(hub):
    detector, heard = Detector(NAME), set()
    assert not detector.is_here and detector.key and not hub.requests

    def listen(description, fraction):
        heard.add(description)
        hub.may_send.set()

    hub.may_send.clear()
    with reporting_to(listen):
        assert detector.queries(("cup", "plate")).shape == (2, 32)
    assert f"Downloading {NAME}" in heard and detector.key == (NAME, REVISION)
    hub.requests.clear()
    assert Detector(NAME).queries(("fork",)).shape == (1, 32) and not hub.requests


def test_a_download_that_breaks_off_leaves_no_half_model_and_can_be_repeated(hub):
    hub.breaks_off = True
    assert "Connect to the internet" in refusal() and not Detector(NAME).is_here
    hub.breaks_off = False
    assert Detector(NAME).network.embed(["cup"]).shape == (1, 32)


def test_each_cause_of_a_failed_download_has_its_own_next_step(hub, monkeypatch):
    def full(name):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert "Check the name" in refusal("tests/other")
    del hub.files[WEIGHTS]
    assert f"has no {WEIGHTS}). Set SGG_LENS_DETECTOR" in refusal()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "Unset HF_HUB_OFFLINE" in refusal()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(pretrained, "_download", full)
    assert "Set HF_HOME" in refusal()


def test_a_damaged_download_names_the_folder_to_remove(hub, tmp_path):
    hub.files[WEIGHTS] = hub.files[WEIGHTS][:1000]
    assert f"Remove {tmp_path / 'hub' / 'models--tests--owl'}, and" in refusal()


def test_a_broken_import_is_not_blamed_on_the_network(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "sgg_core.vision.networks", raising=False)
    monkeypatch.setitem(sys.modules, "transformers", None)
    message = refusal(str(tmp_path))
    assert "importing transformers failed" in message and "Reinstall" in message and "internet" not in message


@pytest.mark.parametrize("name", ["/no/such/owl", "owl", "~no-such-user/owl", "models--google/owl"])
def test_a_missing_folder_says_what_to_do(name):
    assert not Detector(name).is_here and "no such folder). Set SGG_LENS_DETECTOR" in refusal(name)


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    assert "it is a bert model" in refusal(str(tmp_path))
