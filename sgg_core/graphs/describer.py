"""A model at an α, with a method: what gives a photo's objects their relations. It needs no dataset."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.scores import Scores
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.setting import Setting
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.runs.alphas import alpha_label, kind_of, model_for_photos
from sgg_core.runs.spec import RunSpec
from sgg_core.vision.names import is_vg150


@dataclass(frozen=True, eq=False)
class Describer:
    card: ModelCard
    derived: DerivedAlpha | None
    setting: Setting
    caption: str

    @staticmethod
    def of(spec: RunSpec, setting: Setting) -> "Describer":
        card, derived = model_for_photos(spec.model, spec.alpha, spec.populations)
        if setting.method.learn:
            raise InputError(
                f"{setting.title} must be fitted on a dataset, and a photo has none. Choose another method."
            )
        if derived and setting.readout != "softmax":
            raise InputError(
                f"{setting.label} needs a network's own logits. Choose an α that was trained, not derived."
            )
        alpha, source = (derived.alpha, "derived") if derived else (card.alpha, "trained")
        caption = [alpha_label(alpha, source, spec.populations or kind_of(card)), setting.label]
        if derived and setting.method.fit and setting.method.needs != "counts":
            caption[-1] += ", fitted at α 0"
        if card.simulated:
            caption.append("trained on simulated scenes")
        return Describer(card, derived, setting, " · ".join(caption))

    @property
    def own_names(self) -> tuple[str, ...] | None:
        """What to search a photo for in place of the everyday names: a model's own, unless they are VG150's."""
        names = self.card.vocabulary.objects
        return None if all(map(is_vg150, names)) else names

    def score(self, inputs: ModelInputs, photo: str) -> tuple[Scores, np.ndarray]:
        """The model's own probabilities, and its scores after α and the method, which is fitted on what it carries."""
        from sgg_core.models.inference import predict

        card, setting = self.card, self.setting
        beliefs = predict(card, inputs)
        scores = beliefs if setting.readout == "softmax" else predict(card, inputs, setting.readout)
        for step in filter(None, [self.derived, setting.method.rescore and setting.step()]):
            names = card.vocabulary.objects, card.vocabulary.predicates
            scores = rescored(
                CandidatePairs(scores, np.arange(1), np.array([photo]), inputs.sizes, *names),
                step,
                "Adjusting",
            )
        return beliefs, setting.fit(card.evidence).apply(scores.foreground)
