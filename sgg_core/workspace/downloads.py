"""Files from the network, which appear whole or not at all."""

import hashlib
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

from sgg_core.support import progress
from sgg_core.workspace import folders

PAUSES = (1, 2, 4, 8)  # seconds before each new attempt; they start again whenever the file has grown


class DownloadError(OSError):
    """The host could not be reached, or gave something other than the file."""


class NotOnHost(DownloadError):
    """The host works, but does not have the file."""


def download(url: str, target: Path, sha256: str, timeout: float) -> Path:
    """A large file, unless it is there already. It goes on where an earlier call was interrupted."""
    partial = target.with_name(f".{target.name}.download")
    with folders.locked(target), progress.meter() as report:
        if target.is_file() and _sha256(target) == sha256:
            return target
        _fetch(url, partial, timeout, PAUSES, lambda done: report(f"Downloading {target.name}", done))
        if _sha256(partial) != sha256:
            partial.unlink()
            raise DownloadError(f"{url} gave a file with another SHA-256 sum than {sha256}. Try again later.")
        folders.publish(partial, target)
    return target


def download_jpeg(url: str, target: Path, timeout: float, retry: bool) -> Path:
    with folders.scratch() as scratch:
        _fetch(url, partial := scratch / target.name, timeout, PAUSES if retry else (), lambda done: None)
        if not partial.read_bytes().startswith(b"\xff\xd8"):
            raise NotOnHost(f"{url} gave something other than a photo.")
        folders.publish(partial, target)
    return target


def _fetch(
    url: str, partial: Path, timeout: float, pauses: Sequence[float], report: Callable[[float], None]
) -> None:
    import requests

    partial.touch()
    longest, left = partial.stat().st_size, list(pauses)
    while True:
        try:
            return _append(url, partial, timeout, report)
        except requests.RequestException as error:
            status = getattr(error.response, "status_code", None)
            if partial.stat().st_size > longest:
                longest, left = partial.stat().st_size, list(pauses)
            may_pass = status is None or status >= 500 or status in (408, 429)
            if not (may_pass and left):
                cause = f"HTTP {status}" if status else type(error).__name__
                kind = NotOnHost if status == HTTPStatus.NOT_FOUND else DownloadError
                advice = "Check the connection and try again: what has arrived is kept."
                raise kind(f"Could not download {url} ({cause}). {advice}") from error
            time.sleep(left.pop(0))


def _append(url: str, partial: Path, timeout: float, report: Callable[[float], None]) -> None:
    """Ask for the rest of the file. A host that cannot give a part gives all of it."""
    import requests

    start = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # there is no more
        response.raise_for_status()
        with partial.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            total = file.tell() + float(response.headers.get("Content-Length", "inf"))
            for chunk in response.iter_content(1 << 16):
                file.write(chunk)
                report(min(file.tell() / total, 1))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
