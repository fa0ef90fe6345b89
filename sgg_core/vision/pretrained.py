"""A pretrained model by name: from a folder, from Hugging Face's cache, or by download with progress."""

import errno
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from sgg_core.errors import InputError
from sgg_core.support import background, progress
from sgg_core.workspace import cache
from sgg_core.workspace.folders import expanded

Network = TypeVar("Network", bound="Embedder")
_WEIGHTS = "model.safetensors"
_loading = threading.Lock()  # visitors who arrive together share one copy


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Texts:
    embeddings: np.ndarray


class NoModel(InputError):
    """A pretrained model cannot be had."""


class NoDetector(NoModel):
    """Boxes can still be entered by hand."""


@dataclass(frozen=True)
class PretrainedModel(Generic[Network]):
    """Nothing is downloaded or loaded until it is asked to compute something."""

    name: str = ""  # on Hugging Face, or of a folder

    role: ClassVar[str]  # what messages call it
    wanted: ClassVar[str]  # the kind of checkpoint that can play the role
    variable: ClassVar[str]  # of the environment, which names another than the default
    default: ClassVar[str]
    loader: ClassVar[str]  # the network's class, which is built from a folder
    error: ClassVar[type[NoModel]] = NoModel

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or os.environ.get(self.variable) or self.default)

    @property
    def is_here(self) -> bool:
        """Whether it needs no download."""
        return local_folder(self.name) is not None

    @property
    def key(self) -> tuple[object, ...]:
        """Changes with the files. In Hugging Face's cache, their folder is named after the revision."""
        if (folder := expanded(self.name)).is_dir():
            return tuple(cache.stamp(path) for path in sorted(folder.iterdir()) if path.exists())
        return self.name, (cached := local_folder(self.name)) and cached.name

    @property
    def network(self) -> Network:
        folder = self.fetch()
        with _loading:
            return _network(self, folder, self.key)

    def embeddings(self, texts: tuple[str, ...]) -> np.ndarray:
        """(texts, D), from the network's text encoder, which is loaded only if they are not stored yet."""
        self.fetch()  # the key names the revision only once there is one
        return cache.cached(Texts, (self.key, texts), lambda _: Texts(self.network.embed(texts))).embeddings

    def fetch(self) -> Path:
        if folder := local_folder(self.name):
            return folder
        if not _is_hub_name(self.name):
            raise self._failure("there is no such folder", self._choose_another)
        task = background.start(("download", self.name), lambda: _download(self.name))
        try:
            return task.follow()
        except Exception as error:  # the hub and its HTTP client each have their own
            raise self._failure(*self._why_not_downloaded(error)) from error

    def load(self, folder: Path) -> Network:
        (module, _, kind), build = self.loader.rpartition("."), None
        try:
            build = getattr(import_module(module), kind)
            return build(str(folder))
        except InputError:
            raise
        except Exception as error:  # torch, transformers and safetensors each have their own
            raise self._failure(*self._why_not_loaded(error, folder, imported=bool(build))) from error

    def _why_not_loaded(self, error: Exception, folder: Path, imported: bool) -> tuple[str, str]:
        if not imported or isinstance(error, ImportError):  # transformers imports a model's own code late
            step = (
                "Reinstall the package that fails (pip install --force-reinstall), or use a new environment."
            )
            return f"importing transformers failed: {_cause(error)}", step
        if isinstance(error, WrongKind):
            return f"it is a {error} model", self._choose_another
        if isinstance(error, MemoryError) or "memory" in str(error):
            return "memory ran out", "Close other programs, or choose another --device."
        anew = f"Remove {folder.absolute().parent.parent}, and it is downloaded again."
        step = self._choose_another if expanded(self.name).is_dir() else anew
        return f"its files are damaged or incomplete: {_cause(error)}", step

    def _why_not_downloaded(self, error: Exception) -> tuple[str, str]:
        from huggingface_hub import constants, errors

        if constants.HF_HUB_OFFLINE:
            return "it is not downloaded yet", "Unset HF_HUB_OFFLINE once, so that it can be."
        if isinstance(error, errors.RepositoryNotFoundError):
            return "Hugging Face has no public model of that name", "Check the name, or run hf auth login."
        if isinstance(error, errors.EntryNotFoundError) and isinstance(error, errors.HfHubHTTPError):
            return f"it has no {_WEIGHTS}", self._choose_another
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            step = "Set HF_HOME to a folder that you can write to, with 2 GB free."
            return f"it cannot be stored in {constants.HF_HUB_CACHE}: {_cause(error)}", step
        step = f"Connect to the internet and try again, or set {self.variable} to a folder that holds {self.wanted}."
        return f"the download failed: {_cause(error)}", step

    @property
    def _choose_another(self) -> str:
        return f"Set {self.variable} to the folder, or the Hugging Face name, of {self.wanted}."

    def _failure(self, cause: str, step: str) -> NoModel:
        return self.error(f"The {self.role} {self.name} could not be loaded ({cause}). {step}")


class WrongKind(Exception):
    """A network's class was given another architecture's files. The argument names that one."""


def local_folder(name: str) -> Path | None:
    """Where the checkpoint is on this machine, if it is."""
    from huggingface_hub import try_to_load_from_cache

    if (path := expanded(name)).is_dir():
        return path
    weights = _is_hub_name(name) and try_to_load_from_cache(name, _WEIGHTS)
    return Path(weights).parent if isinstance(weights, str) else None


@lru_cache(maxsize=3)  # one in each role
def _network(model: PretrainedModel[Any], folder: Path, _key: object) -> Any:
    return model.load(folder)


def _cause(error: BaseException) -> str:
    """The first line of the error at the root, which libraries wrap in general advice."""
    if error.__cause__:
        return _cause(error.__cause__)
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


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

    with progress.meter() as report:

        class Reporting(tqdm):  # the hub reports only to a tqdm
            def display(self, *_: Any, **__: Any) -> None:
                report(f"Downloading {name}", self.n / self.total if self.unit == "B" and self.total else 0)

        snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model"], tqdm_class=Reporting)
        return Path(hf_hub_download(name, _WEIGHTS, tqdm_class=Reporting)).parent
