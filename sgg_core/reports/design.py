"""What a user chooses of a table besides its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sgg_core.analysis.published import published_rows
from sgg_core.errors import InputError


@dataclass(frozen=True)
class Design:
    """It is checked when it is made, which is before any long work."""

    columns: Sequence[str] = ("R@50/100", "mR@50/100", "F@50/100")
    caption: str | None = None
    label: str = ""
    intervals: bool = False
    published: Sequence[str] = ()  # each is PAPER, PAPER:BACKBONE or PAPER:BACKBONE:METHOD
    bold: bool = True
    marks: bool = True
    against: int | None = None  # the number of the row to mark differences from; by default each entry's own

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9:._/-]*", self.label):
            raise InputError(
                f"The label {self.label!r} may hold only letters, digits and : . _ / -, as in tab:main."
            )
        if not self.metrics:
            raise InputError("Choose at least one column, such as mR@100.")
        published_rows(self.published)

    @property
    def metrics(self) -> list[str]:
        """
        >>> Design(["R@50/100, ng-mR@avg"]).metrics
        ['R@50', 'R@100', 'ng-mR@AVG']
        """
        texts = [self.columns] if isinstance(self.columns, str) else self.columns
        metrics = []
        for column in filter(None, (part.strip() for text in texts for part in text.split(","))):
            name, _, ks = column.partition("@")
            if not re.fullmatch(r"(?i)((0*[1-9]\d{0,6}|avg|all)(/|$))+", ks):
                raise InputError(
                    f"The column {column!r} must be a metric and its k, such as mR@100 or R@50/100."
                )
            listed = filter(None, ks.lower().replace("avg", "AVG").split("/"))
            metrics += [f"{name}@{k.lstrip('0')}" for k in listed]
        return list(dict.fromkeys(metrics))
