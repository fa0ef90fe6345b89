"""The examples in docs/your-predictions.md, run as they stand."""

import re

import numpy as np
import pytest

from sgg_core import load_adjustment, open_run
from tests.formats import writers
from tests.support import ROOT

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs" / "your-predictions.md").read_text("utf-8"), re.S
)


@pytest.mark.parametrize("method", ["frontier", "adaptive"])
def test_the_examples(tmp_path, monkeypatch, method):
    import torch

    monkeypatch.chdir(tmp_path)
    data = writers.coco(tmp_path / "data", train=writers.some_graphs(20), test=writers.some_graphs(60, 500))
    random = np.random.default_rng(0)
    names = {"DATA": data, "my_model": lambda boxes, labels, pairs: random.dirichlet(np.ones(4), len(pairs))}
    plug_in, write_plain, apply = EXAMPLES

    exec(plug_in + write_plain, names)
    assert names["evaluation"].run.mode == "predcls"
    by_hand = open_run(data, predictions="plain.npz")
    assert by_hand.evaluate("frontier", tail_weight=0.5).headline == names["evaluation"].headline

    names["evaluation"] = by_hand.evaluate(method)
    exec(apply, names)
    scores = np.load("plain.npz")["scores"].astype(np.float32)
    expected = load_adjustment("adjustment.json").apply(scores[:, 1:])
    assert np.allclose(names["adjust"](torch.tensor(scores)), expected)
    assert not np.allclose(expected, scores[:, 1:])
