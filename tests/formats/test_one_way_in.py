"""The same predictions give the same numbers and provenance, or the same refusal, however they come and go."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sgg_core import InputError, SceneGraphRecall, export, open_dataset, open_run, scores_from_arrays
from sgg_core.analysis.cost import predicate_costs
from sgg_core.analysis.misses import miss_prices
from sgg_core.runs.tuning import curves
from tests.formats import writers
from tests.formats.test_triplet_lists import write
from tests.formats.writers import OBJECTS, PREDICATES, outputs, some_graphs
from tests.support import cli

TRAIN, TEST = some_graphs(30), some_graphs(12, first_id=500)
CONVENTIONS = {
    ("xyxy", "pixels"): lambda boxes: boxes,
    ("xywh", "pixels"): lambda boxes: np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]),
    ("cxcywh", "fractions"): lambda boxes: (
        np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]]) / ([1024, 800] * 2)
    ),
    ("yxyx", "1000"): lambda boxes: (boxes / ([1024, 800] * 2) * 1000)[:, [1, 0, 3, 2]],
    ("xyxy", "padded-999"): lambda boxes: (boxes + [0, 112] * 2) * 999 / 1024,
}
WITHOUT_GROUND_TRUTH = ("plain", "list", "custom")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


def model_output(seed, mode, pairs_given):
    random, said = np.random.default_rng(seed), outputs(TEST, seed)
    for graph, image in zip(TEST, said):
        image["scores"] = random.dirichlet(np.ones(4), 6).astype(np.float32)
        if mode != "predcls":
            image["object_scores"] = random.uniform(0.3, 0.9, 3).astype(np.float32)
            image["labels"] = np.where(random.random(3) < 0.9, image["labels"], 0)
        if mode == "sgdet":
            image["boxes"] = image["boxes"] + random.integers(3, 9, (3, 4)).astype(np.float32)
        if pairs_given:
            kept = [pair in [row[:2] for row in graph.triplets] for pair in image["pairs"].tolist()]
            image["pairs"], image["scores"] = image["pairs"][kept], image["scores"][kept]
    return said


def as_list(folder, graphs, said):
    def triplet(image, pair, scores):
        fields = {"scores": scores[1:].tolist()}
        for end, row in zip(("subject", "object"), pair):
            fields[end], fields[f"{end}_box"] = OBJECTS[image["labels"][row]], image["boxes"][row].tolist()
            fields[f"{end}_score"] = float(image["object_scores"][row])
        return fields

    images = [
        {
            "image": graph.id,
            "triplets": [triplet(image, *row) for row in zip(image["pairs"], image["scores"])],
        }
        for graph, image in zip(graphs, said)
    ]
    return write(folder / "list.jsonl", images)


def outcome(data, method="none", **source):
    """The metrics and the facts that do not depend on the file, or else the gist of the refusal."""
    try:
        result = open_run(data, **source).evaluate(method, k=2).result()
    except InputError as refusal:
        return str(refusal).partition(" seem to follow")[2] or pytest.fail(str(refusal))
    metrics = {name: round(value, 4) for name, value in result.metrics.items()}
    adjustments = tuple(replace(each, fitted_on="") for each in result.provenance.adjustments)
    return metrics, replace(result.provenance, model="", notes=(), listed=False, adjustments=adjustments)


@settings(max_examples=20, phases=[Phase.generate])  # shrinking takes minutes
@given(
    seed=st.integers(0, 10**6),
    mode=st.sampled_from(["predcls", "sgcls", "sgdet"]),
    pairs_given=st.booleans(),
    named=st.permutations(range(12)).flatmap(lambda order: st.sampled_from([order, order[:8]])),
    convention=st.sampled_from(list(CONVENTIONS)),
    is_stated=st.booleans(),
    subset=st.booleans(),
    method=st.sampled_from(["none", "frontier", "adaptive", "prior"]),
)
def test_every_way_in_and_out(
    tmp_path_factory, data, seed, mode, pairs_given, named, convention, is_stated, subset, method
):
    folder, everything = tmp_path_factory.mktemp("run"), model_output(seed, mode, pairs_given)
    graphs, in_pixels = [TEST[n] for n in named], [everything[n] for n in named]
    said = [image | {"boxes": CONVENTIONS[convention](image["boxes"])} for image in in_pixels]
    stated = dict(zip(("boxes", "frame"), convention)) if is_stated else {}
    options = {"subset": subset, "method": method}

    plain = writers.plain_file(folder, graphs, said)
    expected = outcome(data, predictions=plain, **stated, **options)
    is_refused = isinstance(expected, str)
    assert is_refused == (not is_stated and convention != ("xyxy", "pixels"))
    if not is_refused:
        assert expected == outcome(
            data, predictions=writers.plain_file(folder / "px", graphs, in_pixels), **options
        )
        facts = expected[1]
        assert (facts.mode, facts.pairs_given) == (mode, pairs_given and mode != "sgdet")
        assert (facts.images, facts.images_left_out) == ((len(named), 0) if subset else (12, 12 - len(named)))

    # Other files without ground truth, and exports that need none
    listed = as_list(folder, graphs, said)
    command = ["export", "--predictions", listed, "--data", data, "--adjustment", identity(folder)]
    assert cli(*command, "--out", folder / "x.npz").exit_code == 0
    for path in (listed, folder / "x.npz"):
        assert outcome(data, predictions=path, **stated, **options) == expected, path.name

    # Ways in with their own ground truth, which is scored as a subset is
    in_order = sorted(range(len(named)), key=named.__getitem__)
    own = [graphs[n] for n in in_order], [said[n] for n in in_order]
    scenes = open_dataset(data).split("test").take(np.sort(named))
    as_subset = outcome(data, predictions=plain, **stated, subset=True, method=method)
    for predictions in (writers.eval_results(folder, *own), (scores_from_arrays(own[1]), scenes)):
        found = outcome(data, predictions=predictions, **stated, subset=True, method=method)
        assert isinstance(found, str) if is_refused else found == as_subset
    if is_refused:
        return
    recall = SceneGraphRecall(3, ks=[2])
    recall.update(in_pixels, [{"boxes": g.boxes, "labels": g.labels, "triplets": g.triplets} for g in graphs])
    unadjusted = outcome(data, predictions=plain, **stated, subset=True)[0]
    assert {name: value.item() for name, value in recall.compute().items()} == pytest.approx(
        {name: unadjusted[name] for name in recall.compute()}, abs=1e-3
    )

    # Exports of the result, and exports of those
    evaluation = open_run(data, predictions=plain, subset=subset, **stated).evaluate(method)
    (whole,), (cut,) = (export(evaluation, folder / name) for name in ("out.npz", "out.jsonl"))
    (again,) = export(open_run(predictions=whole).evaluate(), folder / "again.npz")
    for path in (whole, again):
        assert outcome(data, predictions=path, subset=subset) == expected
    assert outcome(None, predictions=whole, subset=subset)[1] == replace(
        expected[1], has_training_counts=False
    )
    metrics, facts = outcome(data, predictions=cut, subset=subset)
    assert facts == replace(expected[1], has_probabilities=False, cut_to=100)
    assert {"R@2", "mR@100"} <= metrics.keys() and not any(name.startswith(("ng-", "A@")) for name in metrics)
    assert metrics == {name: expected[0][name] for name in metrics}


def identity(folder):
    content = {
        "format_version": 1,
        "method": "none",
        "predicates": PREDICATES,
        "weights": [1] * 3,
        "rank_factors": [],
    }
    return writers.dump(folder / "identity.json", content)


def test_a_run_frees_all_that_it_worked_out_when_it_is_deleted(data):
    def use_and_drop():
        scores = scores_from_arrays(model_output(0, "predcls", False))
        kept = [weakref.ref(scores.foreground)]
        for alpha in (None, 2):
            run = open_run(data, predictions=scores, alpha=alpha, subset=True)
            for method in ("adaptive", lambda pairs: pairs.scores**2):
                evaluation = run.evaluate(method)
                evaluation.result(intervals=True), miss_prices(evaluation), predicate_costs(evaluation)
                kept += [weakref.ref(run), weakref.ref(evaluation.trial.scores.foreground)]
            curves(run.evaluate())
        return kept

    use_and_drop()  # numba's compiler leaves cycles of its own
    gc.disable()  # a cycle would keep the scores until the collector happens to run
    try:
        assert all(each() is None for each in use_and_drop())
    finally:
        gc.enable()
