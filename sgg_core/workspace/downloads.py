"""Files from the network, which appear whole or not at all."""

from collections.abc import Callable
from pathlib import Path

from sgg_core.support.progress import track
from sgg_core.workspace import folders


class DownloadError(OSError):
    """The host could not be reached, or gave something other than the file."""


class NotOnHost(DownloadError):
    """The host works, but does not have the file."""


class _Percent:
    """Turns pooch's progress calls into the project's."""

    def __init__(self, description: str) -> None:
        self.steps, self.total, self.received, self.shown = track(range(100), description), 0, 0, 0

    def update(self, size: int) -> None:
        self.received += size
        while self.total and self.shown < min(100, 100 * self.received // self.total):
            self.shown = next(self.steps) + 1

    def reset(self) -> None:
        pass

    def close(self) -> None:
        list(self.steps)


def download(
    url: str,
    target: Path,
    timeout: float,
    sha256: str | None = None,
    is_whole: Callable[[Path], bool] | None = None,
) -> Path:
    """Unless it is there already. A file with a sum shows its progress, and must have that sum."""
    import pooch
    import requests

    def is_right(path: Path) -> bool:
        return path.is_file() and (sha256 is None or pooch.file_hash(str(path)) == sha256)

    if is_right(target):
        return target
    with folders.scratch() as scratch:
        partial = scratch / target.name
        progress = _Percent(f"Downloading {target.name}") if sha256 else False
        try:
            pooch.HTTPDownloader(progress, chunk_size=1 << 16, timeout=timeout)(url, str(partial), None)
        except requests.RequestException as error:
            status = getattr(error.response, "status_code", None)
            kind = NotOnHost if status == 404 else DownloadError
            raise kind(
                f"Could not download {url} ({f'HTTP {status}' if status else type(error).__name__})."
            ) from error
        if not is_right(partial):
            raise DownloadError(f"{url} gave a file with another SHA-256 sum than {sha256}; it was not kept.")
        if is_whole and not is_whole(partial):
            raise NotOnHost(f"{url} gave something other than the file.")
        folders.publish(partial, target)
    return target
