"""Getting a detector's files: from a folder, from Hugging Face's cache, or by download with progress."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from sgg_core.errors import InputError
from sgg_core.support import progress
from sgg_core.workspace.folders import expanded

if TYPE_CHECKING:
    from sgg_core.vision.owl import Owl

_WEIGHTS = "model.safetensors"


class NoDetector(InputError):
    """The detector cannot be had. Boxes can still be entered by hand."""


def load_network(name: str) -> "Owl":
    folder = fetched(name)
    with _explaining_failure(name):
        from sgg_core.vision.owl import Owl

        return Owl(str(folder))


def fetched(name: str) -> Path:
    """The checkpoint's folder. In Hugging Face's cache, that is named after the revision."""
    with _explaining_failure(name):
        return local_folder(name) or _download(name)


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, its HTTP client, transformers and safetensors each have their own
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise NoDetector(
            f"The detector {name} could not be loaded ({cause}). Connect to the internet and try again, or "
            "set SGG_LENS_DETECTOR to a folder that holds an OWL-ViT or OWLv2 checkpoint."
        ) from error


def local_folder(name: str) -> Path | None:
    """Where the checkpoint is on this machine, if it is."""
    from huggingface_hub import try_to_load_from_cache

    if (path := expanded(name)).is_dir():
        return path
    weights = _is_hub_name(name) and try_to_load_from_cache(name, _WEIGHTS)
    return Path(weights).parent if isinstance(weights, str) else None


def _is_hub_name(name: str) -> bool:
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return "/" in name


def _download(name: str) -> Path:
    """The weights come last, so a cache that holds them holds the rest."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from tqdm import tqdm

    if not _is_hub_name(name):
        raise FileNotFoundError("there is no such folder")
    weights: Future[str] = Future()
    percent = 0.0

    class Meter(tqdm):
        def display(self, *_: Any, **__: Any) -> None:
            nonlocal percent
            percent = 100 * self.n / (self.total or float("inf"))

    def fetch() -> None:
        try:
            snapshot_download(name, allow_patterns=["*.json", "*.txt"])
            weights.set_result(hf_hub_download(name, _WEIGHTS, tqdm_class=Meter))
        except Exception as error:
            weights.set_exception(error)

    # The hub reports from its own threads, and a page can only be updated from this one.
    Thread(target=fetch, daemon=True).start()
    for step in progress.track(range(100), f"Downloading {name}"):
        while percent <= step and not weights.done():
            time.sleep(0.05)
    return Path(weights.result()).parent
