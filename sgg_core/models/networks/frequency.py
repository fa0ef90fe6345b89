"""The frequency baseline (Zellers et al. 2018): the two classes alone decide."""

from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.base import Output, RelationModel
from sgg_core.models.networks.batches import Batch, Targets
from sgg_core.models.networks.class_pairs import ClassPairTable
from sgg_core.models.recipe import Recipe, Shape


class FrequencyBaseline(RelationModel):
    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__()
        self.table = ClassPairTable(shape.classes, shape.predicates, shape.class_pairs, floor=1e-12)

    def prepare(self, scenes: Scenes) -> None:
        self.table.count(scenes)

    def forward(self, batch: Batch, targets: Targets | None = None, counterfactual: bool = False) -> Output:
        return Output(self.table(batch.labels, batch.ends), batch.labels, batch.confidence)
