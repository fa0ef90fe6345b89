"""A user's aliases, applied to the names of some predictions: in one step, and never to their ground truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgg_core.data.aliases import Alias, Aliased, Aliases, Kind
from sgg_core.data.predictions import Predictions
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.names import loosely, spellings


def applied(found: Predictions, aliases: Aliases | None, known: Vocabulary | None) -> Predictions:
    """`known` has the names that an alias may mean. Without it, any will do."""
    if aliases is None:
        return found
    scores, names, predicates = found.scores, found.vocabulary.objects, found.vocabulary.predicates
    objects = _changes(aliases, "object", names, scores.objects.labels, known)
    # The old names keep their labels, which a file's own ground truth uses too.
    names += tuple({line.means: None for line in objects.values() if line.means not in names})
    labels = np.arange(len(names), dtype=np.int32)
    labels[list(objects)] = [names.index(line.means) for line in objects.values()]
    scores = replace(scores, objects=replace(scores.objects, labels=labels[scores.objects.labels]))

    if listed := scores.unknown:
        changes = _changes(aliases, "predicate", listed.names, listed.predicates, known)
        is_inverse = np.isin(listed.predicates, [label for label, line in changes.items() if line.inverse])
        ends = np.where(is_inverse[:, None], scores.pairs.ends[:, ::-1], scores.pairs.ends)
        listed = replace(listed, names=_renamed(listed.names, changes))
        scores = replace(scores, pairs=replace(scores.pairs, ends=ends), unknown=listed)
    else:
        changes = _changes(aliases, "predicate", predicates, np.arange(len(predicates)), known)
        predicates = _renamed(predicates, changes)
        _refuse_inexact(found, changes, predicates, aliases)

    changed = {(line.kind, loosely(line.name)) for line in (*objects.values(), *changes.values())}
    found = replace(
        found, scores=scores, vocabulary=replace(found.vocabulary, objects=names, predicates=predicates)
    )
    return found.stating(aliased=(*found.provenance.aliased, Aliased(aliases.source, len(changed))))


def names_of(vocabulary: Vocabulary, kind: Kind) -> tuple[str, ...]:
    return vocabulary.objects if kind == "object" else vocabulary.predicates


def _changes(
    aliases: Aliases, kind: Kind, names: Sequence[str], labels: np.ndarray, vocabulary: Vocabulary | None
) -> dict[int, Alias]:
    """The line for each of the labels that one changes, with its meaning spelt as it is known."""
    known = names_of(vocabulary, kind) if vocabulary else ()
    lines, label_of = {}, spellings(known)
    for line in (line for line in aliases.lines if line.use and line.kind == kind):
        if known and (label := label_of(line.means)) is None:
            raise InputError(
                f"{aliases.source}, {line.place}, says that {line.name!r} means {line.means!r}, but the dataset has "
                f"no such {kind}. Write one of its names there, or do not use that line."
            )
        lines[loosely(line.name)] = replace(line, means=known[label or 0]) if known else line
    present = np.flatnonzero(np.bincount(labels)).tolist()
    found = {label: lines.get(loosely(names[label])) for label in present}
    return {
        label: line for label, line in found.items() if line and (line.inverse or line.means != names[label])
    }


def _renamed(names: tuple[str, ...], changes: dict[int, Alias]) -> tuple[str, ...]:
    return tuple(changes[label].means if label in changes else name for label, name in enumerate(names))


def _refuse_inexact(
    found: Predictions, changes: dict[int, Alias], renamed: tuple[str, ...], aliases: Aliases
) -> None:
    """A column of probabilities can take another name, but it cannot join another column or move to another pair."""
    for line in changes.values():
        if line.inverse or renamed.count(line.means) > 1 or found.scenes is not None:
            raise InputError(
                f"{aliases.source}, {line.place}, cannot apply to {found.name}, which has a probability for every "
                f"predicate: those of {line.name!r} cannot be moved to {line.means!r}. Do not use that line, or "
                "export the predictions as a list (.jsonl) and score that."
            )
