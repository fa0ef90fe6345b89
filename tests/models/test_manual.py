"""The example in docs/training.md, run as it stands."""

import re

import pytest
import torch

from tests.support import ROOT


class ByClass(torch.nn.Embedding):
    def forward(self, target, pairs):
        return 10 * super().forward(target["labels"][pairs[:, 0]])


def image(withheld=()):
    """Object i + 1 has predicate i with object 0, unless the annotator has left that out."""
    boxes = torch.tensor([[20.0 * i, 0, 20 * i + 10, 10] for i in range(3)])
    triplets = [[1 + i, 0, i] for i in range(2) if i not in withheld]
    return {"boxes": boxes, "labels": torch.arange(3), "triplets": torch.tensor(triplets)}


def test_p_loss_dlfe_and_recall_in_a_loop_of_ones_own():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "training.md").read_text("utf-8"), re.S)
    names = {"DATA": "simulated:300", "model": ByClass(3, 51, _weight=torch.zeros(3, 51))}
    names |= {"training": [image(), *[image(withheld=[1])] * 3] * 100, "validation": [image()]}
    exec(example, names)
    assert names["frequencies"][1] < names["frequencies"][0] / 2
    assert names["recall"].compute()["ng-R@100"] > 0
    assert names["recall"].compute()["mR@100"].item() == pytest.approx(100 * 2 / 50)
