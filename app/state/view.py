"""The one value that says what the user is looking at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import msgspec

from sgg_core.data.aliases import Aliases
from sgg_core.data.protocol import Match
from sgg_core.data.relatives import Relatives
from sgg_core.data.scores import Mode
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import TSCM, Setting

from . import held

PopulationKind = Literal["psi", "context"]
Split = Literal["test", "val", "train", "fit"]  # the last two only for a file that predictions are fitted on
MAX_K = 10_000
MOST_ROWS = 24
OF_THE_REPORT = "report."  # begins the names of its choices, which go from page to page as its rows do
Limit = Annotated[int, msgspec.Meta(ge=1, le=MAX_K)]


class Pick(msgspec.Struct, frozen=True, array_like=True):
    """A run and a setting. It holds only the sidebar's labels, so that a link cannot name a path."""

    data: str  # empty for imported predictions, which bring their own
    model: str
    alpha: int
    mode: Mode | None
    setting: str  # its key
    populations: PopulationKind = "psi"

    @property
    def token(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def parse(cls, token: str) -> Self:
        return msgspec.json.decode(token, type=cls)

    def but(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class Rules(msgspec.Struct, frozen=True, array_like=True):
    """The rest of a view that a run's numbers depend on."""

    k: Limit
    graph_constraint: bool
    protocol: str
    match: Match | None
    pair_limit: Limit | None
    subset: bool
    aliases: tuple[str, ...]  # their digests


class KeptRow(Pick, frozen=True):
    """A row that is kept for the report. Nothing in the sidebar changes its numbers."""

    split: Split = "test"
    baseline: Pick | None = None  # what was pinned when it was kept
    name: str = ""  # of the model, in the table
    tuned: bool = False  # its parameters are chosen on validation, by F at the k of its rules
    rules: Rules | None = None  # a link that names none gives the row its sidebar's

    def tuning(self, tuned: bool, view: "View") -> Self:
        """Tuned or not, at the view's k and graph constraint."""
        assert self.rules
        rules = msgspec.structs.replace(self.rules, k=view.k, graph_constraint=view.graph_constraint)
        return self.but(tuned=tuned, rules=rules)


@dataclass(frozen=True)
class View:
    page: str
    data: str
    model: str
    alpha: Annotated[int, msgspec.Meta(ge=0, le=MAX_ALPHA)] = 0
    populations: PopulationKind = "psi"
    mode: Mode | None = None  # None is the model's own
    setting: Setting = TSCM
    split: Split = "test"
    k: Limit = 100
    graph_constraint: bool = True
    protocol: str = "sgb"
    match: Match | None = None  # None is the protocol's own, and so is the next
    pair_limit: Limit | None = None
    subset: bool = False  # of predictions, only the images that they name are scored
    aliases: tuple[tuple[str, Aliases], ...] = ()  # by the label of the run that they apply to
    baseline: Pick | None = None  # in place of the unadjusted α = 0 model
    kept: tuple[KeptRow, ...] = ()
    relatives: Relatives | None = None  # None is the bundled list
    choices: tuple[tuple[str, str], ...] = ()  # the page's own, sorted by name; a name may repeat

    def choice(self, name: str) -> str | None:
        return dict(self.choices).get(name)

    def all_choices(self, name: str) -> list[str]:
        return [value for key, value in self.choices if key == name]

    def choosing(self, choices: Mapping[str, object]) -> "View":
        """None removes a choice, and a list gives it several values."""
        pairs = [pair for pair in self.choices if pair[0] not in choices]
        for name, chosen in choices.items():
            values = chosen if isinstance(chosen, list) else [chosen]
            pairs += [(name, as_text(value)) for value in values if value is not None]
        return replace(self, choices=tuple(sorted(pairs, key=lambda pair: pair[0])))

    def on(self, page: str, choices: Mapping[str, object]) -> "View":
        """Another page with exactly these choices, and the same sidebar and report."""
        lasting = tuple(pair for pair in self.choices if pair[0].startswith(OF_THE_REPORT))
        return replace(self, page=page, choices=lasting).choosing(choices)

    def own_choices(self) -> dict[str, list[str]]:
        """Those that stay behind with the page."""
        return {
            name: self.all_choices(name) for name, _ in self.choices if not name.startswith(OF_THE_REPORT)
        }

    def ruling(self, row: KeptRow) -> KeptRow:
        """The row with this view's rules."""
        runs = [pick.model for pick in (row, row.baseline) if pick]
        aliases = tuple(held.token(each) for each in self.aliases if each[0] in runs)
        counting = self.k, self.graph_constraint, self.protocol, self.match, self.pair_limit, self.subset
        return row.but(rules=Rules(*counting, aliases))


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
