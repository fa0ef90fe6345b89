"""The names of classes, predicates and photos, tidied in the same way whatever file they come from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError

SPLIT_OF = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_NOT_CLASSES = ("__background__", "__no_relation__", "")
_LEAVES_FOLDER = re.compile(r"^/|:|(^|/)\.\.(/|$)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # no SVG may hold these


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", name)).split())


def vocabulary_of(object_names: Iterable[str], predicate_names: Iterable[str]) -> Vocabulary:
    """Each name once, in order of first appearance, without background."""

    def distinct(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(map(tidy, names)) if name not in _NOT_CLASSES)

    return Vocabulary(distinct(object_names), distinct(predicate_names))


def stated_vocabulary(objects: Sequence[str], predicates: Sequence[str], source: Path) -> Vocabulary:
    """A prediction file's own names, which must be one for each label and column."""
    limits.OBJECT_CLASSES.check(len(objects), source)
    limits.PREDICATES.check(len(predicates), source)
    vocabulary = vocabulary_of(objects, predicates)
    if (len(vocabulary.objects), len(vocabulary.predicates)) != (len(objects), len(predicates)):
        raise InputError(f"{source} lists a name twice, or lists background among the classes.")
    return vocabulary


def numbered(object_classes: int, predicates: int) -> Vocabulary:
    """Names for a file that has none."""
    return Vocabulary(
        tuple(f"class {label + 1}" for label in range(object_classes)),
        tuple(f"predicate {label + 1}" for label in range(predicates)),
    )


def labels_in(known: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """The label of each name, or -1."""
    label = {name: index for index, name in enumerate(known)}
    return np.array([label.get(tidy(name), -1) for name in names], np.int32)


def inside_folder(file_name: str) -> str:
    """The name as a relative path. An address, or a path that leads elsewhere, keeps only its last part."""
    name = _UNPRINTABLE.sub("", file_name).replace("\\", "/").strip()
    return name.rpartition("/")[2].rpartition(":")[2] if _LEAVES_FOLDER.search(name) else name


def folded(name: str) -> str:
    """What spellings such as "Parked_On." and "parked on" have in common."""
    return tidy(unicodedata.normalize("NFKC", name).replace("_", " ")).rstrip(".").casefold()


@lru_cache(maxsize=100_000)  # a list says the same few names over and over
def loosely(name: str) -> str:
    """How a model's names are compared: folded, and with a hyphen as a space."""
    return folded(name.replace("-", " "))


def spellings(known: Sequence[str]) -> Callable[[str], int | None]:
    """Finds the label of a name that is spelt in any way. The closest spelling wins, and then the first."""
    labels = list(enumerate(known))[::-1]
    tables = [(form, {form(name): label for label, name in labels}) for form in (tidy, folded, loosely)]
    return lambda name: next((table[key] for form, table in tables if (key := form(name)) in table), None)


def one_spelling(names: Sequence[str]) -> dict[str, str]:
    """For each name, the plainest of the ways in which it is spelt among them."""
    # The last one wins, and lower case sorts last.
    spellings = sorted(map(tidy, names), key=lambda name: ("_" not in name, -len(name.encode()), name))
    plainest = {folded(name): name for name in spellings}
    return {name: plainest[folded(name)] for name in names}


def split_named_in(name: str, alone: bool = False) -> str | None:
    """Such as "val" for "scenes_valid". With `alone`, the name must be nothing more."""
    words = [name.strip().lower()] if alone else re.findall("[a-z]+", name.lower())
    return next((SPLIT_OF[word] for word in words if word in SPLIT_OF), None)
