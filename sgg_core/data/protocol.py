"""The user's choices of how to count. The defaults are Scene-Graph-Benchmark's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args

from sgg_core.data.aliases import Aliases
from sgg_core.errors import InputError

Match = Literal["boxes", "masks", "union", "names"]
Averaging = Literal["by-image", "pooled"]
Duplicates = Literal["counted", "dropped"]
Groups = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Protocol:
    """How predictions are counted. `Protocol.of` makes one.

    >>> Protocol.of("vrd", pair_limit=10).recall
    'pooled'
    """

    name: str = "sgb"  # of the one in `PROTOCOLS` that it started from

    # What a hit needs
    match: Match | None = None  # by default masks, if the dataset has them, and otherwise boxes
    edge_pixel: bool = True  # a box includes its last row and column
    best_overlap_only: bool = False  # a predicted object stands only for the true one that it overlaps most
    merge_true_boxes: bool = False  # near-equal true boxes of one class take the first one's place

    # Which predictions are ranked
    pair_limit: int | None = 1  # the predicates that a pair offers. 1 is the graph constraint
    whole_lists: bool = False  # that limit does not apply to a list, which its model has chosen already
    image_limit: int | None = None
    score_floor: float = 0

    # How a list is read
    aliases: Aliases | None = None
    keep_repeats: bool = False  # a triplet that is predicted again takes another place in the ranking
    drop_unknown: bool = False  # unknown objects and predicates take none
    strict_responses: bool = False  # one defect fails a language model's whole response

    # How hits are averaged
    duplicates: Duplicates = "counted"
    recall: Averaging = "by-image"
    mean_recall: Averaging = "by-image"
    groups: Groups = ()  # each group's name, and its predicates or object classes
    subset: bool = False  # an image that a file leaves out is not scored, where otherwise it scores 0
    # The images that do not count: in mR, those left out; or in both, those left out and those that have no
    # triplet, or that have objects but no triplet.
    skipped: Literal["left out of mR", "without triplets", "only objects"] | None = None

    given: frozenset[str] = field(
        default=frozenset(), compare=False, repr=False
    )  # the rules that the user set

    @staticmethod
    def of(
        name: "str | Protocol" = "sgb",
        *,
        match: Match | None = None,
        pair_limit: int | None = None,
        recall: str | None = None,
        mean_recall: str | None = None,
        duplicates: str | None = None,
        groups: Mapping[str, Iterable[str]] | None = None,
        aliases: Aliases | None = None,
        subset: bool = False,
    ) -> "Protocol":
        """A named protocol, changed by whatever else is given. Raises `InputError` for a value that is no choice."""
        choices = {"match": match, "recall": recall, "mean_recall": mean_recall, "duplicates": duplicates}
        for key, value in (choices | {"protocol": getattr(name, "name", name)}).items():
            if value not in (None, *CHOICES[key]):
                raise InputError(f"{key} must be {' or '.join(CHOICES[key])}, not {value!r}.")
        if pair_limit is not None and (pair_limit < 1 or pair_limit % 1):
            raise InputError(f"pair_limit must be a whole number of 1 or more, not {pair_limit!r}.")
        start = name if isinstance(name, Protocol) else PROTOCOLS[name].rules
        given: dict[str, Any] = choices | {"aliases": aliases, "subset": subset}
        if groups:
            given["groups"] = tuple((dict(start.groups) | _checked(groups)).items())
        given = {key: value for key, value in (given | {"pair_limit": pair_limit}).items() if value}
        protocol = replace(start, **given, given=start.given | given.keys())
        if pair_limit:
            return replace(protocol, pair_limit=int(pair_limit), whole_lists=False)
        # Names alone do not tell one pair from another.
        return replace(protocol, whole_lists=True) if match == "names" else protocol

    def renamed(self, name: str) -> "Protocol":
        """Another named protocol, with the rules that the user gave this one."""
        rules: dict[str, Any] = {key: getattr(self, key) for key in self.given | {"aliases", "subset"}}
        groups = {
            group: names
            for group, names in self.groups
            if (group, names) not in PROTOCOLS[self.name].rules.groups
        }
        rules["groups"] = groups
        return Protocol.of(name, **rules)

    @property
    def has_average_precision(self) -> bool:
        return PROTOCOLS[self.name].average_precision and self.match in (None, "boxes", "union")

    @property
    def for_reading(self) -> "Protocol":
        """With only what changes how a file is checked, so that protocols can share a checked file."""
        return Protocol(
            match="boxes" if self.match == "union" else self.match,
            aliases=self.aliases,
            keep_repeats=self.keep_repeats,
            drop_unknown=self.drop_unknown,
            strict_responses=self.strict_responses,
        )

    @property
    def for_matching(self) -> "Protocol":
        """With only what changes which pairs match, so that protocols can share their matches."""
        return Protocol(
            match=self.match,
            edge_pixel=self.edge_pixel,
            best_overlap_only=self.best_overlap_only,
            merge_true_boxes=self.merge_true_boxes,
        )

    def matching(self, has_masks: bool) -> "Protocol":
        """With `match` settled."""
        return replace(self, match=self.match or ("masks" if has_masks else "boxes"))

    @property
    def changes(self) -> list[str]:
        """The fields in which it differs from the named protocol that it started from."""
        named, ours = PROTOCOLS[self.name].rules.matching(self.match == "masks"), self.matching(False)
        return [
            each.name
            for each in fields(self)
            if each.compare and getattr(ours, each.name) != getattr(named, each.name)
        ]

    @property
    def is_the_benchmarks(self) -> bool:
        return self.name == "sgb" and self.match != "masks" and set(self.changes) <= {"groups", "subset"}


def _checked(groups: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, ...]]:
    listed = {name: tuple(members) for name, members in groups.items()}
    taken = ("", "ng", "fair", "present", "phrase", "pooled")
    for name, members in listed.items():
        if not members or "@" in name or name.startswith("ng-") or name in taken:
            raise InputError(f"The group {name!r} needs at least one member, and a name that no metric has.")
    return listed


@dataclass(frozen=True)
class NamedProtocol:
    project: str  # whose evaluator it follows
    summary: str
    rules: Protocol
    # Further recalls that the project reports: what their names begin with, and what they change in the rules.
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    at_all: dict[str, Any] = field(default_factory=dict)  # the same for its recalls over a whole list
    average_precision: bool = False


# From OvSGTR (Chen et al. 2024, github.com/gpt4vision/OvSGTR), which holds these of VG150 out of training.
_NOVEL_OBJECTS = (
    "bed, bench, bike, boy, building, bus, car, cat, chair, dog, door, ear, elephant, fence, giraffe, girl, glass, "
    "hair, hand, hat, head, horse, jacket, leg, man, pant, person, plane, plate, pole, shirt, shoe, short, sign, "
    "snow, street, table, tail, track, train, tree, wheel, window, woman, zebra"
)
_NOVEL_PREDICATES = (
    "attached to, belonging to, eating, for, in, of, on, painted on, part of, playing, riding, says, walking in, "
    "walking on, wears"
)
_NOVEL = (
    ("novel-object", tuple(_NOVEL_OBJECTS.split(", "))),
    ("novel-relation", tuple(_NOVEL_PREDICATES.split(", "))),
)
_PANOPTIC = Protocol(edge_pixel=False, whole_lists=True, duplicates="dropped")

BENCHMARK = Protocol()
PROTOCOLS = {
    named.rules.name: named
    for named in (
        NamedProtocol(
            "Scene-Graph-Benchmark", "one predicate a pair, and recall averaged over images", BENCHMARK
        ),
        NamedProtocol(
            "PySGG",
            "two predicates a pair, 100 triplets an image, and recall pooled over images",
            Protocol("open-images", pair_limit=2, image_limit=100, score_floor=1e-5, recall="pooled"),
            average_precision=True,
        ),
        NamedProtocol(
            "Large-Scale-VRD",
            "100 triplets an image, and recall pooled over images",
            Protocol("vrd", image_limit=100, recall="pooled"),
            variants={"phrase": {"match": "union"}},
        ),
        NamedProtocol(
            "OvSGTR",
            "100 triplets an image, and near-equal true boxes merged",
            Protocol("ovsgtr", merge_true_boxes=True, image_limit=100, groups=_NOVEL),
        ),
        NamedProtocol(
            "OpenPSG",
            "lists with no graph constraint, and repeated true triplets counted once",
            replace(_PANOPTIC, name="openpsg", match="masks", keep_repeats=True, skipped="without triplets"),
        ),
        NamedProtocol(
            "SGBench",
            "lists with no graph constraint, one true object for a predicted one, and repeated triplets counted once",
            replace(_PANOPTIC, name="sgbench", best_overlap_only=True, skipped="left out of mR"),
        ),
        NamedProtocol(
            "R1-SGG",
            "lists with no graph constraint, unknown names dropped, and a response failed by any defect",
            Protocol(
                "r1-sgg",
                whole_lists=True,
                keep_repeats=True,
                drop_unknown=True,
                strict_responses=True,
                skipped="only objects",
            ),
            variants={"pooled": {"recall": "pooled"}},
            at_all={"edge_pixel": False, "skipped": None},
        ),
    )
}
CHOICES: dict[str, tuple[str, ...]] = {
    "protocol": tuple(PROTOCOLS),
    "match": get_args(Match),
    "recall": get_args(Averaging),
    "mean_recall": get_args(Averaging),
    "duplicates": get_args(Duplicates),
}
