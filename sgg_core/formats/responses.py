"""The scene graph in the text that a language model wrote."""

import re
from contextlib import suppress
from enum import IntEnum
from itertools import islice
from typing import Annotated, Any, NamedTuple

import msgspec

from sgg_core import limits
from sgg_core.formats.text import Row
from sgg_core.formats.triplet_lists import NO_BOX, UNREADABLE, Box, salvaged

_Name = Annotated[str, msgspec.Meta(max_length=limits.NAME_LENGTH.most)]
_MOST = limits.RESPONSE_ENTRIES.most
_LIST = re.compile(r"""["'](?:(objects)|relationships|relations|triplets)["']\s*:\s*\[""")
# The next entry of a list, after any commas or comments: braces with at most one more level, brackets, or a string
_ENTRY = re.compile(r'[^][{}"]*+(\{(?:[^{}]++|\{[^{}]*+\})*+\}|\[[^][{}]*+\]|"[^"]*+")')

# A string, which stays; a string in single quotes; or a comma with nothing after it
_LOOSE = re.compile(r"""("[^"]*+")|'([^'"]*+)'|,(?= ?[]}])""")


class Defect(IntEnum):
    """The worst that a response has."""

    NONE = 0
    BOX = 1
    LAYOUT = 2  # it is not as R1-SGG demands, but some or all of it can be read
    UNREADABLE = 3


class Thing(Row):
    id: _Name = UNREADABLE
    bbox: Box = NO_BOX


class Relationship(Row):
    subject: _Name
    predicate: _Name
    object: _Name


class Graph(NamedTuple):
    objects: list[Thing]
    relationships: list[Relationship]
    defect: Defect


class _Answer(Row):
    objects: list[msgspec.Raw]
    relationships: list[Relationship]


class _Boxed(Row):
    id: _Name
    bbox: Box


def graph_in(response: str) -> Graph:
    """All that can be read without a guess, up to one entry past the limit.

    >>> graph_in('It is: {"objects": [{"id": "cup.1"}], "relationships": [["cup.1", "on", "bed.2"], ["cup.1", "')[1:]
    ([Relationship(subject='cup.1', predicate='on', object='bed.2')], <Defect.LAYOUT: 2>)
    """
    thinking, _, text = response.rpartition("</think>")
    has_several = text.count("<answer>") > 1
    if not (has_several or "<answer>" in thinking):  # otherwise the first answer may not be the last word
        with suppress(ValueError, RecursionError):
            return _as_demanded(response)
    if "<think>" in text and "<answer>" not in text:  # it never got to an answer
        text = ""
    lists = list(islice(_LIST.finditer(text if has_several else _answer(text)), 3))
    objects, relationships = ([each for each in lists if bool(each[1]) == side] for side in (True, False))
    if not lists or len(objects) > 1 or len(relationships) > 1:  # nothing tells which of two graphs is meant
        return Graph([], [], Defect.UNREADABLE)
    things = [salvaged(entry, Thing) for each in objects for entry in _entries(each)]
    triplets = [_relationship(entry) for each in relationships for entry in _entries(each)]
    return Graph(things, triplets, Defect.LAYOUT if things or triplets else Defect.UNREADABLE)


def _answer(text: str) -> str:
    return text.split("<answer>", 1)[-1].partition("</answer>")[0]


def _as_demanded(response: str) -> Graph:
    """Nothing but JSON, within the tags if there are any, and perhaps in a code fence."""
    text = _answer(response).replace("```", " ").strip().removeprefix("json")
    answer = msgspec.json.decode(text, type=_Answer)
    entries, relationships = answer.objects[: _MOST + 1], answer.relationships[: _MOST + 1]
    try:
        boxed = (msgspec.json.decode(entry, type=_Boxed) for entry in entries)
        return Graph([Thing(each.id, each.bbox) for each in boxed], relationships, Defect.NONE)
    except msgspec.ValidationError:
        things = [salvaged(msgspec.json.decode(entry), Thing) for entry in entries]
        return Graph(
            things,
            relationships,
            Defect.LAYOUT if any(each.id == UNREADABLE for each in things) else Defect.BOX,
        )


def _entries(opening: re.Match[str]) -> list[Any]:
    """Those of a list that are whole, so that one that is cut off still has its beginning. None if malformed."""
    entries: list[Any] = []
    last: re.Match[str] | None = opening
    while last and len(entries) <= _MOST and (last := _ENTRY.match(opening.string, last.end())):
        entries.append(_value(last[1]))
    return entries


def _value(text: str) -> Any:
    standard = _LOOSE.sub(
        lambda found: found[1] or ("" if found[2] is None else f'"{found[2]}"'), " ".join(text.split())
    )
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(standard)
    return None


def _relationship(entry: Any) -> Relationship:
    if isinstance(entry, list) and len(entry) == 3:
        entry = dict(zip(Relationship.__struct_fields__, entry))
    with suppress(ValueError):
        return msgspec.convert(entry, Relationship)
    return Relationship(UNREADABLE, UNREADABLE, UNREADABLE)
