"""A first file of aliases for a run's unknown names. It goes by the names alone, and never by what would hit."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgg_core import limits
from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions
from sgg_core.data.aliases import KINDS, Alias, Kind
from sgg_core.data.protocol import Protocol
from sgg_core.errors import InputError, option
from sgg_core.formats.aliases import as_csv, read_aliases
from sgg_core.formats.names import loosely, spellings
from sgg_core.formats.predictions.aliasing import names_of
from sgg_core.formats.predictions.listed_names import unknown_names
from sgg_core.models.new_names import TextEncoder
from sgg_core.runs.spec import RunSpec
from sgg_core.support.progress import track
from sgg_core.vision.pretrained import NoModel
from sgg_core.workspace import folders

_FILLER = re.compile(r"^((is|are|a|an|the) )+|( (a|an|the))+$")
_ENDINGS = (  # of a singular, and of its plural
    *(("", "s"), ("y", "ies"), ("f", "ves"), ("fe", "ves")),
    *((ending, f"{ending}es") for ending in ("s", "x", "ch", "sh", "o")),
    *(("man", "men"), ("child", "children"), ("person", "people"), ("foot", "feet"), ("tooth", "teeth")),
)
_BATCH = 256


class Draft(NamedTuple):
    lines: list[Alias]
    warning: str | None  # why it has no guesses by meaning


def draft_aliases(
    data: str | Path | None, *, predictions: str | Path, out: str | Path, aliases: str | Path | None = None
) -> list[Alias]:
    """Write a CSV file with a line for each name in `predictions` that the dataset lacks, and return its lines.

    Only a plural, or a known name with an article, is in use. A guess by meaning waits for your yes. The lines of an
    earlier file of `aliases` come first. Warns if the sentence encoder cannot be loaded. Raises `InputError` if
    `out` exists, since you may have edited it.

    >>> from sgg_core import export, open_run
    >>> (said,) = export(open_run("simulated:100").evaluate(), "said.jsonl")
    >>> draft_aliases("simulated:100", predictions=said, out="aliases.csv")
    []
    """
    protocol = Protocol(aliases=read_aliases(Path(aliases)) if aliases else None)
    found = write_draft(
        RunSpec(str(data) if data else None, predictions=str(predictions), protocol=protocol), Path(out)
    )
    if found.warning:
        warnings.warn(found.warning, stacklevel=2)
    return found.lines


def write_draft(spec: RunSpec, out: Path) -> Draft:
    if out.suffix.lower() != ".csv":
        raise InputError(f"{out} must end in .csv.")
    if out.exists():
        raise InputError(
            f"{out} is already there, and you may have edited it. Write to another file. To start that with these "
            f"lines, give this one as {option('aliases')}."
        )
    found = draft(spec)
    with folders.writing(out) as file:
        file.write(as_csv(found.lines))
    return found


def draft(spec: RunSpec) -> Draft:
    """The lines that the spec has, and then one for each name that they do not mention, commonest first."""
    assert spec.predictions is not None
    earlier = spec.protocol.aliases
    found = open_predictions(
        spec.predictions,
        open_dataset(spec.data) if spec.data else None,
        protocol=Protocol(match="names", aliases=earlier),
    )
    if found.dataset is None:
        raise InputError(f"Name the dataset whose names {found.name} is to use ({option('data')}).")
    known, scores = found.dataset.vocabulary, found.scores
    counts = {"object": unknown_names(found.vocabulary.objects, scores.objects.labels, len(known.objects))}
    if listed := scores.unknown:
        counts["predicate"] = unknown_names(listed.names, listed.predicates, len(known.predicates))

    kept = list(earlier.lines if earlier else ())
    mentioned, lines, warning = {(line.kind, loosely(line.name)) for line in kept}, [], None
    for kind in KINDS:
        names, label_of = names_of(known, kind), spellings(names_of(known, kind))
        new = [
            _by_form(Alias(kind, name, "", use=False, count=count), names, label_of)
            for name, count in counts.get(kind, ())
            if (kind, loosely(name)) not in mentioned
        ]
        lines += [line for line in new if line.use]
        others = [line for line in new if not line.use]
        try:
            lines += others if warning or not others else list(_by_meaning(others, names))
        except NoModel as error:
            lines, warning = (
                lines + others,
                f"{error} Without it, the draft has only plurals and no guesses by meaning.",
            )
    lines.sort(key=lambda line: -(line.count or 0))
    return Draft((kept + lines)[: limits.ALIASES.most], warning)


def _by_form(line: Alias, known: Sequence[str], label_of: Callable[[str], int | None]) -> Alias:
    """In use if it is another form of just one known name."""
    bare = _FILLER.sub("", loosely(line.name))
    for basis, forms in (
        ("article or “is”", [bare]),
        ("plural", _other_numbers(bare, line.kind)),
    ):
        if len(labels := [label for label in set(map(label_of, forms)) if label is not None]) == 1:
            return replace(line, means=known[labels[0]], use=True, basis=basis)
    return line


def _other_numbers(name: str, kind: Kind) -> list[str]:
    """What its singular or its plural might be."""
    swaps = [*_ENDINGS, *(pair[::-1] for pair in _ENDINGS)] if kind == "object" else []
    return [name.removesuffix(old) + new for old, new in swaps if name.endswith(old)]


def _by_meaning(lines: list[Alias], known: Sequence[str]) -> Iterator[Alias]:
    """None is put in use: to a sentence encoder, opposites such as "below" and "above" are alike too."""
    network = TextEncoder().network

    def embedded(names: Sequence[str]) -> np.ndarray:
        starts = track(range(0, len(names), _BATCH), "Comparing names")
        return np.concatenate([network.embed(list(map(loosely, names[at : at + _BATCH]))) for at in starts])

    anchors = embedded(known)
    for line, embedding in zip(lines, embedded([line.name for line in lines])):
        likeness = anchors @ embedding
        closest = np.argsort(-likeness, kind="stable")[:3]
        means = known[closest[0]]
        yield replace(
            line,
            means=means,
            inverse=line.kind == "predicate"
            and loosely(line.name).endswith(" by")
            and not means.endswith(" by"),
            basis="guess: " + ", ".join(f"{known[label]} {likeness[label]:.2f}" for label in closest),
        )
