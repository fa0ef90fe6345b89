"""Against a server on loopback. The public addresses are never tried."""

import hashlib
import io
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from sgg_core.catalog import vg150
from sgg_core.catalog.datasets import dataset_names, fetch_photo, get_vg150, open_dataset
from sgg_core.support.progress import reporting_to
from sgg_core.workspace import downloads
from tests.app_support import open_page
from tests.formats import writers
from tests.support import cli

TRAIN, TEST = writers.some_graphs(20), writers.some_graphs(10, first_id=500)
H5 = "/VG-SGG-with-attri.h5"
CUT = 1 << 17  # the bytes that arrive before a connection breaks
ALWAYS = 20  # more than are retried


def photo_path(image_id):
    return f"/VG_100K{'_2' if int(image_id) % 2 else ''}/{image_id}.jpg"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content, faults = self.server.files.get(self.path), self.server.faults.get(self.path, [])
        fault = faults.pop(0) if faults else None
        if fault == "silent":
            time.sleep(0.5)
        elif content is None or fault == "busy":
            self.send_error(503 if fault else 404)
        else:
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.gives_parts else 0
            self.server.starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(rest := content[start:]))
            self.end_headers()
            self.wfile.write({None: rest, "cut": rest[:CUT], "other": rest[::-1]}[fault])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(home, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        folder = writers.vg_hdf5(tmp_path / "served", TRAIN, TEST)
        writers.edit(
            folder / "image_data.json",
            lambda rows: [
                row.update(url=f"{address}/unmirrored{photo_path(row['image_id'])}") for row in rows
            ],
        )
        with (folder / H5[1:]).open("ab") as file:
            file.write(bytes(8 * CUT))
        server.files, server.faults, server.requests, server.starts, server.gives_parts = {}, {}, [], [], True
        monkeypatch.setattr(downloads, "PAUSES", (0, 0))
        for name in vg150.FILES:
            server.files[f"/{name}"] = content = (folder / name).read_bytes()
            monkeypatch.setitem(vg150.FILES, name, (address, hashlib.sha256(content).hexdigest()))
        Image.new("RGB", (8, 8)).save(photo := io.BytesIO(), "JPEG")
        for graph in TEST:
            server.files[photo_path(graph.id)] = photo.getvalue()
        monkeypatch.setenv(vg150.MIRROR_VARIABLE, address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(vg150, "_paused_until", {})
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_once_downloaded_it_is_the_default(server):
    progress = []
    with reporting_to(lambda *step: progress.append(step)):
        dataset = get_vg150()
    assert writers.contents(*dataset.splits.values()) == {g.id: g.content() for g in TRAIN + TEST}
    assert (f"Downloading {H5[1:]}", 1.0) in progress
    assert dataset_names() == ["vg150", "simulated"]
    assert cli("data", "get", "vg150").exit_code == 0
    assert len(server.requests) == 3


@pytest.mark.parametrize(("fault", "cause"), [("busy", "HTTP 503"), ("other", "SHA-256")])
def test_a_failed_download_keeps_what_was_finished(server, fault, cause):
    server.faults[H5] = [fault] * ALWAYS
    result = cli("data", "get", "vg150")
    assert result.exit_code == 1 and cause in result.stderr and H5 in result.stderr
    assert dataset_names() == ["simulated"]
    server.faults, server.requests = {}, []
    assert cli("data", "get", "vg150").exit_code == 0
    assert server.requests == [H5]


def test_a_large_file_goes_on_after_each_break_and_in_a_later_call(server):
    server.faults[H5] = ["cut"] * 5 + ["busy"] * 2
    assert cli("data", "get", "vg150").exit_code == 1
    assert cli("data", "get", "vg150").exit_code == 0
    assert server.starts[2:] == [CUT * part for part in range(6)]


def test_a_host_that_gives_no_parts_gives_the_whole_file_again(server):
    server.faults[H5], server.gives_parts = ["cut"], False
    assert cli("data", "get", "vg150").exit_code == 0


def photographed():
    dataset = open_dataset("vg150")
    return dataset.has_photo("test", dataset.split("test")).nonzero()[0].tolist()


def test_browsing_never_changes_which_photos_are_scored(server):
    assert cli("data", "get", "vg150", "--photos", 3).exit_code == 0
    subset, dataset = photographed(), open_dataset("vg150")
    assert len(subset) == 3
    assert all(fetch_photo(dataset, "test", name).is_file() for name in dataset.split("test").file_names)
    assert photographed() == subset
    cli("data", "remove", "dataset", "vg150")
    cli("data", "get", "vg150", "--photos", 3)
    assert photographed() == subset
    cli("data", "get", "vg150", "--photos", 5)
    assert set(subset) < set(photographed())


def test_each_photo_is_asked_for_once_at_its_own_address(server):
    assert cli("data", "get", "vg150", "--photos", 99).exit_code == 0
    assert sorted(server.requests[3:]) == sorted(photo_path(graph.id) for graph in TEST)


def test_a_dataset_that_was_stored_without_addresses_still_gets_its_photos(server, home):
    get_vg150()
    next(home.glob("datasets/vg150/photos-in-*")).unlink()
    assert cli("data", "get", "vg150", "--photos", 99).exit_code == 0 and len(photographed()) == 10


def test_a_busy_host_is_asked_again_and_one_failure_does_not_end_the_rest(server):
    server.faults = {photo_path(500): ["busy"] * 2, photo_path(503): ["busy"] * ALWAYS}
    result = cli("data", "get", "vg150", "--photos", 99)
    assert result.exit_code == 1 and "503.jpg (HTTP 503)" in result.stderr
    assert photographed() == [0, 1, 2, *range(4, 10)]


def test_a_host_that_is_down_is_given_up(server):
    server.faults = {photo_path(graph.id): ["busy"] * ALWAYS for graph in TEST}
    assert cli("data", "get", "vg150", "--photos", 99).exit_code == 1
    assert len(set(server.requests[3:])) == 3


def test_a_photo_is_fetched_once_and_never_for_a_visitor_or_a_users_file(server, tmp_path):
    dataset, server.requests = get_vg150(), []
    assert fetch_photo(open_dataset(tmp_path / "served"), "test", "500.jpg") is None
    assert fetch_photo(dataset, "test", "500.jpg", may_download=False) is None
    assert fetch_photo(dataset, "test", "500.jpg") == fetch_photo(
        dataset, "test", "500.jpg", may_download=False
    )
    assert server.requests == ["/VG_100K/500.jpg"]


def test_a_silent_host_is_waited_for_only_once(server, monkeypatch):
    monkeypatch.setattr(vg150, "BROWSING_SECONDS", 0.2)
    dataset, server.requests = get_vg150(), []
    server.faults["/VG_100K/500.jpg"] = ["silent"]
    assert [fetch_photo(dataset, "test", name) for name in ("500.jpg", "502.jpg")] == [None, None]
    assert server.requests == ["/VG_100K/500.jpg"]


def test_what_is_no_photo_is_not_kept(server):
    server.files["/VG_100K/500.jpg"] = b"<html>Sign in</html>"
    assert "lacks 1 of the photos" in cli("data", "get", "vg150", "--photos", 99).stderr
    assert photographed() == list(range(1, 10))


def test_a_local_folder_is_used_first(server, tmp_path):
    (photo := tmp_path / "mine" / "VG_100K_2" / "501.jpg").parent.mkdir(parents=True)
    photo.write_bytes(b"mine")
    cli("data", "get", "vg150", "--photo-folder", tmp_path / "mine")
    assert fetch_photo(open_dataset("vg150"), "test", "501.jpg") == photo
    assert cli("data", "remove", "dataset", "vg150").exit_code == 0
    assert photo.is_file() and len(server.requests) == 3


def test_the_button(server, monkeypatch):
    app = open_page(monkeypatch, "data", **{"data-view": "Add a dataset"})
    app.button(key="get-vg150").click().run()
    app.session_state["actions"]["Downloading VG150"].task.result()
    assert app.run().selectbox(key="data").value == "vg150"
    assert "get-vg150" not in [button.key for button in app.button]
