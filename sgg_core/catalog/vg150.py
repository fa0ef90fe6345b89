"""Where standard VG150 and its photos come from. No other address is ever fetched."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sgg_core.workspace import cache
from sgg_core.workspace.downloads import NotOnHost, download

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
_PATIENT_SECONDS, BROWSING_SECONDS, _PAUSE_SECONDS = 30, 3, 60

_paused_until: dict[str, float] = {}  # by host, or by photo that it lacks


def download_annotations() -> Path:
    """The folder of the three files. Those that an interrupted call finished are not fetched again."""
    folder = cache.root() / "vg150-files"
    for name, (address, sha256) in FILES.items():
        download(f"{_mirrored(address)}/{name}", folder / name, _PATIENT_SECONDS, sha256)
    return folder


def download_photo(file_name: str, folder: Path, timeout: float = _PATIENT_SECONDS) -> Path:
    host, target = _mirrored(_PHOTO_HOST), folder / file_name
    with suppress(NotOnHost):
        return download(f"{host}/VG_100K/{file_name}", target, timeout, is_whole=_is_jpeg)
    return download(f"{host}/VG_100K_2/{file_name}", target, timeout, is_whole=_is_jpeg)


def browsed_photo(file_name: str, may_download: bool) -> Path | None:
    """Kept apart from the dataset's photos. After a failure, pages go without for a while."""
    folder, host = cache.root() / "vg150-browsed", _mirrored(_PHOTO_HOST)
    if (folder / file_name).is_file():
        return folder / file_name
    if not may_download or any(time.monotonic() < _paused_until.get(key, 0) for key in (host, file_name)):
        return None
    try:
        return download_photo(file_name, folder, BROWSING_SECONDS)
    except OSError as error:
        _paused_until[file_name if isinstance(error, NotOnHost) else host] = time.monotonic() + _PAUSE_SECONDS
        return None


def _mirrored(address: str) -> str:
    return os.environ.get(MIRROR_VARIABLE, "").rstrip("/") or address


def _is_jpeg(path: Path) -> bool:
    return path.read_bytes().startswith(b"\xff\xd8")
