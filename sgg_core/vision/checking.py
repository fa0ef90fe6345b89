"""Whether the picture bears out what a relation claims of its subject. The margins were chosen on VRD's photos."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sgg_core.vision.checkpoint import Checkpoint
from sgg_core.vision.names import Kind, plain

if TYPE_CHECKING:
    from sgg_core.vision.siglip import Siglip  # noqa: F401

SURROUNDINGS = 1.1  # the side of a crop, over the longer side of its box


@dataclass(frozen=True)
class Claim:
    """It holds where its own phrase fits the crop better than each rival, by that rival's margin in logits."""

    pattern: str  # of the predicates that make it
    rivals: dict[str, float]


CLAIMS = {
    "sitting": Claim(r"sit(s|ting)?|seated", {"standing": 1.5, "walking": 1.5, "lying down": -1}),
    "standing": Claim(r"stand(s|ing)?", {"sitting": 0.5, "lying down": 1, "walking": -1.5}),
    "walking": Claim(r"walk(s|ing)?", {"sitting": 2, "lying down": 2, "standing": 2, "riding": 0}),
    "lying down": Claim(r"l[ay]y?(s|ing)?|lies?|sleep(s|ing)?", {"sitting": 0, "standing": 1, "walking": 1}),
    "riding": Claim(r"rid(es?|ing)", {"sitting": 2, "standing": 2, "walking": 2}),
    "eating": Claim(r"eat(s|ing)?", {"sitting": 1, "standing": 1, "walking": 1, "lying down": 1}),
}
POSTURES = ("sitting", "standing", "walking", "lying down", "riding")
SUBJECTS: dict[Kind, str] = {"person": "a person", "animal": "an animal"}


class Checker(Checkpoint["Siglip"]):
    role, wanted = "model for the check in the picture", "a SigLIP checkpoint"
    variable, default = "SGG_LENS_CHECKER", "google/siglip-base-patch16-224"
    loader = "sgg_core.vision.siglip.Siglip"

    def look(self, picture: Image.Image, xyxy: np.ndarray) -> np.ndarray:
        """The embedding of a square around a box, which is in fractions of the picture."""
        corners = xyxy.reshape(2, 2) * picture.size
        reach = max(SURROUNDINGS * np.ptp(corners, axis=0).max() / 2, 8)
        middle = corners.mean(axis=0).clip(0, picture.size)
        return self.network.look(
            picture.crop(tuple((middle + np.array([[-reach], [reach]])).clip(0, picture.size).ravel()))
        )

    def claims(self, look: np.ndarray, kind: Kind) -> frozenset[str]:
        """Those that hold for a person or an animal."""
        phrases = self.embeddings(tuple(f"a photo of {SUBJECTS[kind]} {claim}." for claim in CLAIMS))
        fit = dict(zip(CLAIMS, phrases @ look))
        return frozenset(
            name
            for name, claim in CLAIMS.items()
            if all(fit[name] - fit[rival] >= margin for rival, margin in claim.rivals.items())
        )


def claims_of(predicates: Sequence[str]) -> np.ndarray:
    """What each predicate claims of its subject, going by its first word.

    >>> claims_of(["laying on", "sit next to", "on"]).tolist()
    ['lying down', 'sitting', '']
    """
    verbs = [plain(predicate).partition(" ")[0] for predicate in predicates]
    return np.array(
        [
            next((name for name, claim in CLAIMS.items() if re.fullmatch(claim.pattern, verb)), "")
            for verb in verbs
        ]
    )
