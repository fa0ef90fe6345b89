"""The names of classes, predicates and photos, tidied in the same way whatever file they come from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from sgg_core.data.vocabulary import Vocabulary

_NOT_CLASSES = ("__background__", "__no_relation__", "")
_LEAVES_FOLDER = re.compile(r"^/|:|(^|/)\.\.(/|$)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # no SVG may hold these
_ROBOFLOW_SUFFIX = re.compile(r"(_[A-Za-z]{3,4}\.rf\.[0-9a-f]+)+$")  # it exports 7.jpg as 7_jpg.rf.HASH.jpg


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", name)).split())


def vocabulary_of(object_names: Iterable[str], predicate_names: Iterable[str]) -> Vocabulary:
    """Each name once, in order of first appearance, without background."""

    def distinct(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(map(tidy, names)) if name not in _NOT_CLASSES)

    return Vocabulary(distinct(object_names), distinct(predicate_names))


def labels_in(known: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """The label of each name, or -1."""
    label = {name: index for index, name in enumerate(known)}
    return np.array([label.get(tidy(name), -1) for name in names], np.int32)


def inside_folder(file_name: str) -> str:
    """The name as a relative path. An address, or a path that leads elsewhere, keeps only its last part."""
    name = _UNPRINTABLE.sub("", file_name).replace("\\", "/").strip()
    return name.rpartition("/")[2].rpartition(":")[2] if _LEAVES_FOLDER.search(name) else name


def stem(file_name: str) -> str:
    name = file_name.rpartition("/")[2]
    start, _, extension = name.rpartition(".")
    bare = start if start and extension[:1].isalpha() and len(extension) <= 4 else name
    return _ROBOFLOW_SUFFIX.sub("", bare) if ".rf." in bare else bare
