"""The facts about some predictions and about how they are scored. `runs.remarks` puts them into words."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sgg_core.data.aliases import Aliased
from sgg_core.data.identity import ImageList
from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scores import MODE_NAMES, Mode

AlphaSource = Literal["trained", "derived"]


@dataclass(frozen=True)
class Adjusted:
    """One method that was applied to the scores."""

    setting: str  # its label
    method: str = "unknown"
    parameters: dict[str, Any] = field(default_factory=dict)
    fitted_on: str = "unknown images"  # in words
    cross_fitted: bool = False
    simulated: bool = False  # it was fitted on simulated scenes
    # Those whose labels shaped it, and on which it is therefore never scored. None if a file does not list them.
    images: ImageList | None = field(default=None, compare=False, repr=False)
    is_saved: bool = field(default=True, compare=False)  # a file's scores had it already

    @property
    def label(self) -> str:
        return f"{self.setting} (cross-fitted)" if self.cross_fitted else self.setting


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """A reader fills in what a file states, the check what it finds, and a run what it scores.

    >>> from sgg_core import open_run
    >>> facts = open_run("simulated:100").evaluate("prior").provenance
    >>> facts.images, facts.simulated, facts.standard, facts.method
    (20, True, False, 'prior')
    """

    # The model and its task
    model: str = ""
    mode: Mode | None = None
    looks_like: Mode | None = None  # what its objects show, where another mode was stated
    boxes_given: bool = False  # in SGDet: most of its boxes are the true ones
    pairs_given: bool = False  # it scores only the annotated pairs
    alpha: int | None = None
    alpha_source: AlphaSource | None = None
    populations: str | None = None  # their kind, where α is above 0

    # Its output
    listed: bool = False  # it lists triplets, each with its own names and boxes
    has_probabilities: bool = True  # False for a list whose scores only put it in order
    ranked: bool = True  # False for a list without scores
    cut_to: int | None = None  # an export kept so many triplets an image, under the graph constraint
    responses: int = 0  # a language model's, from which it was read
    responses_failed: int = 0  # those that give no prediction
    responses_salvaged: int = 0  # those with a defect, of which the rest was read
    triplets_malformed: int = 0  # each keeps its place, as a miss
    repeats_dropped: int = 0  # triplets that were listed again
    aliased: tuple[Aliased, ...] = ()
    objects_dropped: int = 0  # for their unknown names, by a protocol that drops those
    triplets_dropped: int = 0
    assumed_names: Literal["vg150", "numbers"] | None = None  # for a file that had none, and no dataset's
    adjustments: tuple[Adjusted, ...] = ()  # in the order in which they were applied

    # The ground truth
    dataset: str | None = None
    split: str | None = None  # None if neither the file nor a dataset tells
    simulated: bool = False
    standard_split: bool = False  # the test split of standard VG150
    own_ground_truth: bool = False  # the file's, and not known to be a dataset's
    has_masks: bool = False  # the dataset's objects are masks, though boxes are matched

    # What is scored
    protocol: Protocol = BENCHMARK
    images: int = 0
    images_in_split: int | None = None
    images_left_out: int = 0  # scored images that the file does not name, and that score 0
    images_unanswered: int = 0  # those that it names with no prediction
    images_skipped: int = 0  # those of the last two kinds that the protocol does not count
    images_in_training: int = 0  # those that the training split has too
    has_training_counts: bool = True  # without them, the groups go by the counts of the fitting images
    objects_found: float | None = None  # in SGDet: the percentage of true objects with a box of their class

    notes: tuple[str, ...] = ()  # what reading dropped, clipped or assumed. They are only ever shown

    @property
    def mode_name(self) -> str:
        """The task, with whatever the model was given beyond it."""
        name = MODE_NAMES[self.mode or "sgdet"]
        if self.pairs_given:
            return f"{name}, annotated pairs given"
        return f"{name}, true boxes given" if self.boxes_given else name

    @property
    def standard(self) -> bool:
        """All of standard VG150's test split, under its protocol, as papers report."""
        easier = self.pairs_given or self.boxes_given or self.own_ground_truth
        whole = self.standard_split and self.images == self.images_in_split
        return whole and not easier and self.protocol.is_the_benchmarks

    @property
    def failure_rate(self) -> float:
        """The percentage of the responses that failed."""
        return 100 * self.responses_failed / max(self.responses, 1)

    @property
    def method(self) -> str:
        """The last that was applied. So are `parameters`."""
        return self.adjustments[-1].method if self.adjustments else "none"

    @property
    def parameters(self) -> dict[str, Any]:
        return self.adjustments[-1].parameters if self.adjustments else {}

    @property
    def setting(self) -> str:
        return ", then ".join(each.setting for each in self.adjustments) or "No adjustment"

    @property
    def fitted_on(self) -> str:
        return ", then ".join(each.fitted_on for each in self.adjustments) or "nothing"

    @property
    def cross_fitted(self) -> bool:
        return any(each.cross_fitted for each in self.adjustments)
