"""Whether the picture bears out an object's name, and what a relation claims of it. Tuned on VRD's photos.

A second model looks because it tells postures apart better: an ROC area of 0.98, against the detector's 0.89.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sgg_core.vision.boxes import intersections
from sgg_core.vision.names import Kind, everyday_names, is_vg150, kind_of, plain
from sgg_core.vision.pretrained import PretrainedModel

if TYPE_CHECKING:
    from sgg_core.vision.networks import Siglip  # noqa: F401

SURROUNDINGS = 1.1  # the side of a crop, over the longer side of its box
REACH = 0.02  # of the photo's side: boxes that are nearer than this touch
SURE = 0.6  # from this detection score on, one of VG150's names is not doubted. Any other is, short of 1
BETTER_NAMES = 5  # a doubted name stands if no more everyday names of these kinds fit its crop better
DOUBTED = ("animal", "vehicle", "thing")  # crops of places, furniture and parts show too much else


@dataclass(frozen=True)
class Claim:
    """It holds where its phrase fits the crop better than each rival's, by that rival's margin in logits."""

    verbs: str  # a pattern for the first word of the predicates that make it
    rivals: dict[str, float]


CLAIMS = {
    "sitting": Claim(r"sit(s|ting)?|seated", {"standing": 1.5, "walking": 1.5, "lying down": -1}),
    "standing": Claim(r"stand(s|ing)?", {"sitting": 0.5, "lying down": 1, "walking": -1.5}),
    "walking": Claim(r"walk(s|ing)?", {"sitting": 2, "lying down": 2, "standing": 2, "riding": 0}),
    "lying down": Claim(
        r"lay(s|ing)?|lying|lies?|sleep(s|ing)?", {"sitting": 0, "standing": 1, "walking": 1}
    ),
    "riding": Claim(r"rid(es?|ing)", {"sitting": 2, "standing": 2, "walking": 2}),
    "eating": Claim(r"eat(s|ing)?", {"sitting": 1, "standing": 1, "walking": 1, "lying down": 1}),
    "parked": Claim(r"park(ed|s)?", {"driving": 1}),
    "driving": Claim(r"driv(es?|ing)", {"parked": 0}),
}
CONTACT = r"(hold|carry|wear|rid|sit|stand|walk|park|lay|ly|us|attach|mount)\w*( (on|in|to))?"
POSTURES = ("sitting", "standing", "walking", "lying down", "riding")
# What a crop is asked, by the kind of its object: who it shows, and the claims that such a subject can make.
ASKED: dict[Kind, tuple[str, tuple[str, ...]]] = {
    "person": ("a person", (*POSTURES, "eating")),
    "animal": ("an animal", (*POSTURES, "eating")),
    "vehicle": ("a vehicle", ("parked", "driving")),
}
AT_REST = frozenset({"sitting", "standing", "lying down"})  # said of a cup, these mean no more than "on"


@dataclass(frozen=True)
class Finding:
    is_there: bool = True
    claims: frozenset[str] = AT_REST  # that hold of it


class Checker(PretrainedModel["Siglip"]):
    role, wanted = "model for the check", "a SigLIP checkpoint"
    variable, default = "SGG_LENS_CHECKER", "google/siglip-base-patch16-224"
    loader = "sgg_core.vision.networks.Siglip"

    def look(self, picture: Image.Image, xyxy: np.ndarray) -> np.ndarray:
        """The embedding of a square around a box, which is in fractions of the picture."""
        corners = xyxy.reshape(2, 2) * picture.size
        reach = max(SURROUNDINGS * np.ptp(corners, axis=0).max() / 2, 8)
        square = corners.mean(axis=0).clip(0, picture.size) + np.array([[-reach], [reach]])
        return self.network.look(picture.crop(tuple(square.clip(0, picture.size).ravel())))

    def finding(self, look: np.ndarray, name: str, score: float) -> Finding:
        if is_doubted(name, score) and not self._fits(look, plain(name)):
            return Finding(is_there=False)
        if (kind := kind_of(name)) not in ASKED:
            return Finding()
        subject, asked = ASKED[kind]
        fit = dict(
            zip(asked, self.embeddings(tuple(f"a photo of {subject} {claim}." for claim in asked)) @ look)
        )
        holding = (
            c
            for c in asked
            if all(fit[c] - fit[rival] >= margin for rival, margin in CLAIMS[c].rivals.items())
        )
        return Finding(claims=frozenset(holding) | ({"driving"} if kind == "person" else set()))

    def _fits(self, look: np.ndarray, name: str) -> bool:
        names, phrase = [n for n in everyday_names() if kind_of(n) in DOUBTED], "a photo of a {}.".format
        fits = self.embeddings(tuple(map(phrase, names))) @ look
        own = fits[names.index(name)] if name in names else self.network.embed([phrase(name)])[0] @ look
        return bool((fits > own).sum() <= BETTER_NAMES)


def is_doubted(name: str, score: float) -> bool:
    return bool(score < (SURE if is_vg150(name) else 1)) and kind_of(name) in DOUBTED


def needs_look(name: str, score: float) -> bool:
    return kind_of(name) in ASKED or is_doubted(name, score)


def allowed(
    findings: Sequence[Finding], xyxy: np.ndarray, ends: np.ndarray, predicates: Sequence[str]
) -> np.ndarray:
    """(pairs, K) bool: both objects are there, the subject does what is claimed, and the two touch if they must."""
    claims, (subjects, objects) = claims_of(predicates), ends.T
    holds = np.array([np.isin(claims, ["", *finding.claims]) for finding in findings])
    is_there = np.array([finding.is_there for finding in findings])[ends].all(axis=1)
    touch = intersections(xyxy + np.array([-REACH, -REACH, REACH, REACH]), xyxy)[subjects, objects] > 0
    needs_touch = np.array([bool(re.fullmatch(CONTACT, plain(predicate))) for predicate in predicates])
    return holds[subjects] & is_there[:, None] & (touch[:, None] | ~needs_touch)


def claims_of(predicates: Sequence[str]) -> np.ndarray:
    """What each predicate claims of its subject.

    >>> claims_of(["laying on", "sit next to", "on"]).tolist()
    ['lying down', 'sitting', '']
    """

    def claim_of(predicate: str) -> str:
        verb = plain(predicate).partition(" ")[0]
        return next((name for name, claim in CLAIMS.items() if re.fullmatch(claim.verbs, verb)), "")

    return np.array([claim_of(predicate) for predicate in predicates])
