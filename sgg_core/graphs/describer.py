"""A run and a setting, applied to a photo. The photo is one more image of the run, which has no true triplet."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sgg_core.adjustment import adjustment_of
from sgg_core.catalog.datasets import is_name
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Pairs
from sgg_core.data.provenance import Adjusted, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout, Scores
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import WidenedCard
from sgg_core.runs.alphas import alpha_label
from sgg_core.runs.fitting import fitting_for, needs_scores_to_fit
from sgg_core.runs.images import Images
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec
from sgg_core.support.lazy import cached_property
from sgg_core.vision.names import is_vg150


@dataclass(frozen=True, eq=False)
class _Photo(Images):
    card: ModelCard
    inputs: ModelInputs
    file_name: str

    @cached_property
    def scenes(self) -> Scenes:
        names, none = np.array([self.file_name]), Pairs(np.zeros(2, np.int64), np.empty((0, 2), np.int32))
        return Scenes(
            self.card.vocabulary, names, names, self.inputs.sizes, self.inputs.objects, none, none.ends[:, 0]
        )

    @property
    def provenance(self) -> Provenance:
        return Provenance(model=self.card.name, mode=self.inputs.mode)

    def scores(self, readout: Readout) -> Scores:
        from sgg_core.models.inference import predict

        return predict(self.card, self.inputs, readout)


@dataclass(frozen=True, eq=False)
class Describer:
    run: Run
    setting: Setting

    @staticmethod
    def of(spec: RunSpec, setting: Setting) -> "Describer":
        """Without a dataset, a method is fitted on what the model carries from its training, if that is enough."""
        run = spec.open() if spec.data else spec.open_without_dataset()
        if reason := run.why_not(setting):
            raise InputError(reason)
        if needs_scores_to_fit(run, setting) and not spec.data:
            assert run.card is not None
            with suppress(InputError):  # the default dataset may not fit the model
                run = replace(spec, data=run.card.dataset if is_name(run.card.dataset) else None).open()
        if needs_scores_to_fit(run, setting) and not run.fitting_images:
            raise InputError(
                f"{setting.title} must be fitted on annotated images for {run.label}. Name a dataset that has a "
                "training split (--data), or choose another method."
            )
        return Describer(run, setting)

    @property
    def card(self) -> ModelCard:
        """As it was trained."""
        card = self.run.card
        assert card is not None
        return card.trained if isinstance(card, WidenedCard) else card

    @cached_property
    def adjusted(self) -> Adjusted:
        return fitting_for(self.run, self.setting).record(self.setting)

    @property
    def caption(self) -> str:
        run = self.run
        parts = [alpha_label(run.alpha, run.alpha_source, run.population_kind), self.setting.label]
        if self.card.simulated:
            return " · ".join([*parts, "trained on simulated scenes"])
        return " · ".join(parts + ["fitted on simulated scenes"] * self.adjusted.simulated)

    @property
    def own_names(self) -> tuple[str, ...] | None:
        """What to search a photo for in place of the everyday names: a model's own, unless they are VG150's."""
        names = self.card.vocabulary.objects
        return None if all(map(is_vg150, names)) else names

    def score(self, card: ModelCard, inputs: ModelInputs, photo: str) -> tuple[Scores, np.ndarray]:
        """The model's own probabilities, and its scores after α and the method. `card` knows the photo's names."""
        image = _Photo(card, inputs, photo)
        evaluation = self.run.on_others("photo", image).evaluate(self.setting)
        adjusted = adjustment_of(evaluation.fitted, 0).apply(evaluation.trial.scores.foreground)
        return image.trial("softmax").scores, adjusted
