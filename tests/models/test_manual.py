"""The example in docs/training.md, run as it stands."""

import re

import torch

from tests.support import ROOT


def test_p_loss_and_dlfe_in_a_loop_of_ones_own():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "training.md").read_text("utf-8"), re.S)
    torch.manual_seed(0)
    truth = torch.arange(51).repeat(4)
    inputs = torch.eye(51)[truth] * 10
    withheld = (truth == 7) & (torch.arange(len(truth)) >= 51)  # three in four
    names = {"DATA": "simulated:300", "model": torch.nn.Linear(51, 51)}
    names["batches"] = [(inputs, truth.masked_fill(withheld, 0))] * 200
    exec(example, names)
    frequencies = names["estimator"].frequencies()
    assert frequencies[6] < 0.5 < 0.9 < frequencies.median()
    assert (names["unbiased"][truth > 0].argmax(-1) + 1 == truth[truth > 0]).all()
