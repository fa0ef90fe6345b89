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

PopulationKind = Literal["psi", "context"]
Split = Literal["test", "val", "train", "fit"]  # the last two only for a file that predictions are fitted on
MAX_K = 10_000
MOST_ROWS = 24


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


class KeptRow(Pick, frozen=True):
    """A row that is kept for the report."""

    split: Split = "test"
    baseline: Pick | None = None  # what was pinned when it was kept
    name: str = ""  # of the model, in the table
    tuned: bool = False  # its parameters are chosen on validation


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
    k: Annotated[int, msgspec.Meta(ge=1, le=MAX_K)] = 100
    graph_constraint: bool = True
    protocol: str = "sgb"
    match: Match | None = None  # None is the protocol's own, and so is the next
    pair_limit: Annotated[int, msgspec.Meta(ge=1, le=MAX_K)] | None = None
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
        """Another page with exactly these choices, and the same sidebar."""
        return replace(self, page=page, choices=()).choosing(choices)


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
