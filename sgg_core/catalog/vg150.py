"""Where standard VG150 and its photos come from. No other address is ever fetched."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from sgg_core.support.progress import track
from sgg_core.workspace import cache
from sgg_core.workspace.downloads import DownloadError, NotOnHost, download, download_jpeg
from sgg_core.workspace.shelves import DATASETS

NAME = "vg150"
MEGABYTES = 172
MIRROR_VARIABLE = "SGG_LENS_VG150_MIRROR"  # one address under which the files and photo folders lie instead

_BENCHMARK = (
    "https://raw.githubusercontent.com/KaihuaTang/Scene-Graph-Benchmark.pytorch/"
    "ceb71fa88461c2a97a6258a80f47669d89207296/datasets/vg"
)
FILES = {
    "VG-SGG-dicts-with-attri.json": (
        _BENCHMARK,
        "1255873ae0250555f59d20f8d1e5a4bdf22b331119502c850f765173b6963ca1",
    ),
    "image_data.json": (_BENCHMARK, "5a0b63286b6ec81bcae17df1d4a50777bfc56befb70d65a8a7e9bcab0fcd9bc4"),
    "VG-SGG-with-attri.h5": (
        "https://huggingface.co/datasets/kb-kim/LLM4SGG/resolve/73ff29cb7587ab5cf011772e863172a6fa468000",
        "ad52a01f8e6142bb7bc62d91f97dad1567f44772a23eac68d60a5b7766ffe4b1",
    ),
}
_PHOTO_HOST = "https://cs.stanford.edu/people/rak248"
_PHOTO_FOLDERS = ("VG_100K", "VG_100K_2")
_IN_SECOND_FOLDER = "photos-in-VG_100K_2.txt"  # in the stored dataset
_PATIENT_SECONDS, BROWSING_SECONDS, _PAUSE_SECONDS = 30, 3, 60
_FAILURES_IN_A_ROW = 3  # after so many photos, the host is taken to be down

_paused_until: dict[str, float] = {}  # by host, or by photo that it lacks


class _Image(msgspec.Struct):
    url: str = ""


def download_annotations() -> Path:
    """The folder of the three files. What an interrupted call has fetched is not fetched again."""
    folder = cache.root() / "vg150-files"
    for name, (address, sha256) in FILES.items():
        download(f"{_mirrored(address)}/{name}", folder / name, sha256, _PATIENT_SECONDS)
    return folder


def keep_photo_addresses(annotations: Path, stored: Path) -> None:
    """Note in the stored dataset which of the host's two folders image_data.json gives for each photo."""
    images = msgspec.json.decode((annotations / "image_data.json").read_bytes(), type=list[_Image])
    paths = (Path(image.url) for image in images)
    names = [path.name for path in paths if path.parent.name == _PHOTO_FOLDERS[1]]
    (stored / _IN_SECOND_FOLDER).write_text("\n".join(names), encoding="utf-8")


def download_photos(file_names: Sequence[str], folder: Path) -> list[str]:
    """Returns those that the host lacks. One that fails does not keep the rest from being fetched."""
    lacking, failure, in_a_row = [], None, 0
    for name in track(file_names, "Downloading photos"):
        try:
            _download_photo(name, folder)
            in_a_row = 0
        except NotOnHost:
            lacking.append(name)
        except DownloadError as error:
            failure, in_a_row = error, in_a_row + 1
            if in_a_row == _FAILURES_IN_A_ROW:
                break
    if failure:
        raise failure
    return lacking


def _download_photo(file_name: str, folder: Path, browsing: bool = False) -> Path:
    def download_from(host_folder: str) -> Path:
        url = f"{_mirrored(_PHOTO_HOST)}/{host_folder}/{file_name}"
        timeout = BROWSING_SECONDS if browsing else _PATIENT_SECONDS
        return download_jpeg(url, folder / file_name, timeout, retry=not browsing)

    listing = DATASETS.folder / NAME / _IN_SECOND_FOLDER
    if listing.is_file():
        return download_from(_PHOTO_FOLDERS[file_name in _names_in(listing)])
    with suppress(NotOnHost):  # a dataset of format 1 has no such listing
        return download_from(_PHOTO_FOLDERS[0])
    return download_from(_PHOTO_FOLDERS[1])


def browsed_photo(file_name: str, may_download: bool) -> Path | None:
    """Kept apart from the dataset's photos. After a failure, pages go without for a while."""
    folder, host = cache.root() / "vg150-browsed", _mirrored(_PHOTO_HOST)
    if not (folder / file_name).is_file():
        if not may_download or any(time.monotonic() < _paused_until.get(key, 0) for key in (host, file_name)):
            return None
        try:
            _download_photo(file_name, folder, browsing=True)
        except OSError as error:
            failed = file_name if isinstance(error, NotOnHost) else host
            _paused_until[failed] = time.monotonic() + _PAUSE_SECONDS
            return None
    cache.mark_used(folder, [DATASETS.owner(NAME)])
    return folder / file_name


@lru_cache(maxsize=1)
def _names_in(listing: Path) -> frozenset[str]:
    return frozenset(listing.read_text(encoding="utf-8").split())


def _mirrored(address: str) -> str:
    return os.environ.get(MIRROR_VARIABLE, "").rstrip("/") or address
