"""The example in docs/training.md, run as it stands."""

import pytest
import torch

from tests.formats import writers
from tests.test_docs import blocks


class ByClass(torch.nn.Embedding):
    def forward(self, target, pairs):
        return 10 * super().forward(torch.as_tensor(target["labels"])[pairs[:, 0]])


def image(number, withheld=()):
    """Object i + 1 has predicate i with object 0, unless the annotator has left that out."""
    boxes = [[20 * i, 0, 20 * i + 10, 10 + number] for i in range(3)]
    triplets = [[1 + i, 0, i] for i in range(2) if i not in withheld]
    return writers.Graph(str(number), boxes, [0, 1, 2], triplets)


def test_p_loss_dlfe_and_recall_in_a_loop_of_ones_own(tmp_path):
    (example,) = blocks("training.md", "python")
    training = [image(number, withheld=[1] if number % 4 else []) for number in range(400)]
    data = writers.coco(tmp_path, train=training, val=[image(400)], test=[image(401)])
    predicates = len(writers.PREDICATES)
    names = {"DATA": data, "model": ByClass(3, 1 + predicates, _weight=torch.zeros(3, 1 + predicates))}
    exec(example, names)
    assert names["frequencies"][1] < names["frequencies"][0] / 2
    assert names["recall"].compute()["ng-R@100"] > 0
    assert names["recall"].compute()["mR@100"].item() == pytest.approx(100 * 2 / predicates)
