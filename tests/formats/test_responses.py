"""A language model's responses, however they are written and saved."""

import json
import shutil

import numpy as np
import pytest

from sgg_core import InputError, export, limits, open_run
from sgg_core.formats.responses import Defect, graph_in
from tests.formats import writers
from tests.formats.test_triplet_lists import TEST, TRAIN, ranks, write
from tests.formats.writers import OBJECTS, PREDICATES
from tests.support import DATA, cli_json, needs_data

R1_SGG = DATA / "protocols" / "r1-sgg"
MISS = 9999


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


def answer(graph, shift=3):
    ids = [f"{OBJECTS[label]}.{row + 1}" for row, label in enumerate(graph.labels)]
    return {
        "objects": [
            {"id": name, "bbox": [side + shift for side in box]} for name, box in zip(ids, graph.boxes)
        ],
        "relationships": [
            {"subject": ids[s], "predicate": PREDICATES[p], "object": ids[o]} for s, o, p in graph.triplets
        ],
    }


def entries(*first):
    """With right answers for the images after the first few."""
    responses = [*first, *map(answer, TEST[len(first) :])]
    return [
        {
            "image_id": graph.id,
            "response": each if isinstance(each, str) else json.dumps(each),
            "box_scale": graph.size,
        }
        for graph, each in zip(TEST, responses)
    ]


def as_folder(folder, listed):
    folder.mkdir(exist_ok=True)
    for entry in listed:
        writers.dump(folder / f"{entry['image_id']}.json", entry)
    return folder


def metrics(run):
    return run.evaluate().result().metrics


@needs_data
@pytest.mark.parametrize("names", ["exact", "mapped"])
def test_it_agrees_with_r1_sgg(names):
    options = ["--data", R1_SGG / "dataset", "--predictions", R1_SGG / "responses", "--protocol", "r1-sgg"]
    options += ["--aliases", R1_SGG / "name_map.json"] * (names == "mapped")
    found = cli_json("evaluate", *options)
    pooled = cli_json("evaluate", *options, "--recall", "pooled", "--mean-recall", "pooled")["metrics"]
    theirs = {
        "failure-rate": "failure rate",
        "R@all": "ngR per image",
        "pooled-R@all": "whole ngR",
        "present-mR@all": "mean ngR per image",
        **{f"{name}@{k}": f"{name}@{k}" for name in ("R", "mR") for k in (20, 50, 100)},
    }
    expected = json.loads((R1_SGG / "expected.json").read_bytes())[names]["metrics"]
    assert {name: found["metrics"][ours] for ours, name in theirs.items()} == pytest.approx(
        {name: expected[name] for name in theirs.values()}, abs=0.01
    )
    assert (pooled["R@all"], pooled["present-mR@all"]) == pytest.approx(
        (expected["whole ngR"], expected["whole mean of ngR"]), abs=0.01
    )
    assert (found["responses"], found["responses_failed"]) == (79, 9)
    assert found["aliases"] == {"exact": None, "mapped": "name_map.json"}[names]


def test_every_container_gives_the_same(tmp_path, data):
    listed = entries("I see nothing.")
    folder = as_folder(tmp_path / "responses", listed)
    archive = shutil.make_archive(tmp_path / "saved", "zip", tmp_path, "responses")
    parsed = [
        listed[0] | {"response": None},
        *(each | {"response": json.loads(each["response"])} for each in listed[1:]),
    ]
    files = [
        write(tmp_path / name, each)
        for name, each in [("a.json", listed), ("a.jsonl", listed), ("b.jsonl", parsed)]
    ]
    for path in (folder, archive, *files):
        found = metrics(open_run(data, predictions=path))
        assert (found["R@100"], found["failure-rate"]) == (75, 25)


def test_a_folder_is_read_again_when_one_file_changes(tmp_path, data):
    folder = as_folder(tmp_path / "responses", entries())
    assert metrics(open_run(data, predictions=folder))["failure-rate"] == 0
    (folder / "500.json").write_text('{"image_id": "500", "response": "{\\"obj')
    assert metrics(open_run(data, predictions=folder))["failure-rate"] == 25


WHOLE = json.dumps(answer(TEST[0]))
OTHER = json.dumps(answer(TEST[1]))


@pytest.mark.parametrize(
    ("response", "strict", "lenient"),
    [
        (f"```json\n{WHOLE}\n```", 2, 2),
        (f"<think>Perhaps {OTHER}?</think>\n<answer>\n```json\n{WHOLE}\n```\n</answer> Done.", 2, 2),
        (f"<answer>{WHOLE}", 2, 2),
        (f"<think>It goes in <answer> tags: {OTHER}</think><answer>{WHOLE}</answer>", None, 2),
        (f"<think>A draft: <answer>{OTHER}</answer> No.</think><answer>{WHOLE}</answer>", None, 2),
        (f"<answer>{WHOLE}</answer><answer>{OTHER}</answer>", None, None),
        (f"Perhaps {OTHER}.</think>{WHOLE}", None, 2),
        (f"Here is the graph:\n```\n{WHOLE}\n```\nAnything else?", None, 2),
        (WHOLE.replace("}]", ",},]"), None, 2),
        (WHOLE.replace('"', "'"), None, 2),
        (WHOLE.replace("}, ", "}, // next\n"), None, 2),
        (WHOLE.replace("relationships", "relations"), None, 2),
        (WHOLE.replace(" ", "\N{NO-BREAK SPACE}"), None, 2),
        (f"{WHOLE} \ud83d", None, 2),
        (WHOLE[:-9], None, 1),
        (WHOLE.replace('"predicate"', '"verb"', 1), None, 1),
        (f"<think>Perhaps {WHOLE}, or", None, None),
        (f"Either {WHOLE} or {OTHER}", None, None),
        ("[" * 100_000, None, None),
        ('{"objects": [' + "{" * 100_000, None, None),
        ("", None, None),
    ],
    ids=range(21),
)
def test_what_is_read_of_a_response(tmp_path, data, response, strict, lenient):
    """The hits in its image, or None if it fails."""
    path = write(tmp_path / "a.jsonl", entries(response))
    for protocol, hits in (("r1-sgg", strict), ("sgb", lenient)):
        evaluation = open_run(data, predictions=path, protocol=protocol).evaluate()
        facts = evaluation.provenance
        assert (evaluation.hits[:2].sum(), facts.responses_failed) == (hits or 0, hits is None)
        assert facts.responses_salvaged == (hits is not None and strict is None)


def test_a_triplet_that_cannot_be_read_keeps_its_place(tmp_path, data):
    graph = answer(TEST[0])
    first = graph["relationships"][0]
    graph["objects"].append({"id": "cup.9", "bbox": [1, 2, 3]})
    graph["relationships"][:0] = [7 * "x", {}, {}, first | {"object": "cup.9"}, first | {"object": "tree.77"}]
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", entries(graph)))
    for each in (
        run,
        *(
            open_run(data, predictions=export(run.evaluate(), tmp_path / name)[0])
            for name in ("b.npz", "b.jsonl")
        ),
    ):
        result = each.evaluate().result()
        assert ranks(each, True)[:2] == [5, 6]
        assert (result.to_dict()["triplets_malformed"], result.metrics["failure-rate"]) == (5, 0)
        assert "Malformed triplets, which keep their place in the ranking as misses: 5." in str(result)


def test_two_ids_are_two_objects_and_a_repeated_id_is_its_first(tmp_path, data):
    graph = answer(TEST[0])
    subject, first = graph["objects"][0], graph["relationships"][0]
    twin = subject | {"id": subject["id"] + "0"}
    graph["objects"] += [twin, subject | {"bbox": [900, 700, 950, 750]}]
    graph["relationships"].insert(0, first | {"subject": twin["id"], "predicate": PREDICATES[1]})
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", entries(graph)))
    for each in (
        run,
        *(
            open_run(data, predictions=export(run.evaluate(), tmp_path / name)[0])
            for name in ("b.npz", "b.jsonl")
        ),
    ):
        assert ranks(each, True)[:2] == [1, 2]


@pytest.mark.parametrize("name", ["b.npz", "b.jsonl"])
def test_an_export_scores_the_same_under_r1_sgg(tmp_path, data, name):
    only_objects = answer(TEST[1]) | {"relationships": []}
    run = open_run(
        data, predictions=write(tmp_path / "a.jsonl", entries("No.", only_objects)), protocol="r1-sgg"
    )
    again = open_run(data, predictions=export(run.evaluate(), tmp_path / name)[0], protocol="r1-sgg")
    assert metrics(again) == metrics(run)
    assert [metrics(run)[each] for each in ("R@100", "R@all", "failure-rate")] == pytest.approx(
        [200 / 3, 50, 25]
    )


def test_an_export_that_was_read_leniently_cannot_pass_for_a_strict_one(tmp_path, data):
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", entries(WHOLE[:-9])))
    with pytest.raises(InputError, match="export them with --protocol r1-sgg"):
        open_run(data, predictions=export(run.evaluate(), tmp_path / "b.npz")[0], protocol="r1-sgg")


def test_a_model_that_always_fails_scores_0(tmp_path, data):
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", entries(*["No."] * 4)))
    for each in (
        run,
        *(
            open_run(data, predictions=export(run.evaluate(), tmp_path / name)[0])
            for name in ("b.npz", "b.jsonl")
        ),
    ):
        assert (each.mode_name, metrics(each)["R@100"], metrics(each)["failure-rate"]) == ("SGDet", 0, 100)


def test_the_frame_is_the_box_scale_or_1000_unless_it_is_stated(tmp_path, data):
    def saved(name, convert):
        graphs = list(map(answer, TEST))
        for each in (each for graph in graphs for each in graph["objects"]):
            each["bbox"] = convert(np.array(each["bbox"])).tolist()
        return write(tmp_path / name, [entry | {"box_scale": None} for entry in entries(*graphs)])

    grid = saved("a.jsonl", lambda box: box / [1.024, 0.8, 1.024, 0.8])
    turned = saved("b.jsonl", lambda box: box[[1, 0, 3, 2]] / [800, 1024, 800, 1024])
    assert metrics(open_run(data, predictions=grid))["R@100"] == 100
    assert metrics(open_run(data, predictions=turned, boxes="yxyx", frame="fractions"))["R@100"] == 100
    with pytest.raises(InputError, match="--boxes yxyx and --frame fractions"):
        open_run(data, predictions=turned)


@pytest.mark.parametrize("box", [[1e300, 0, 5, 5], [500, 500, 2, 2], [-9e8, 0, 9e8, 9e8], [0, 0, 0, 0], None])
def test_a_wild_box_costs_only_its_triplets(tmp_path, data, box):
    graph = answer(TEST[0])
    graph["objects"][1]["bbox"] = box
    assert ranks(open_run(data, predictions=write(tmp_path / "a.jsonl", entries(graph))), True)[:2] == [
        MISS,
        1,
    ]


def test_responses_without_boxes_are_scored_by_names(tmp_path, data):
    graphs = [
        {"relationships": [list(each.values()) for each in answer(graph)["relationships"]]} for graph in TEST
    ]
    path = write(tmp_path / "a.jsonl", entries(*graphs))
    assert metrics(open_run(data, predictions=path, match="names"))["R@100"] == 100
    with pytest.raises(InputError, match="--match names"):
        open_run(data, predictions=path)


@pytest.mark.parametrize("end", ["", "]}"])
def test_a_loop_is_read_only_as_far_as_the_limit(tmp_path, data, end):
    looping = WHOLE[:-2] + (", " + json.dumps(answer(TEST[0])["relationships"][0])) * 50_000 + end
    most, graph = limits.RESPONSE_ENTRIES.most, graph_in(looping)
    assert (len(graph.relationships), graph.defect) == (most + 1, Defect.NONE if end else Defect.LAYOUT)
    evaluation = open_run(data, predictions=write(tmp_path / "a.jsonl", entries(looping))).evaluate()
    assert (evaluation.headline["R"], len(evaluation.trial.scores.pairs)) == (100, 8)
    assert f"only the first {most:,} objects and relationships are read: 1." in str(evaluation.result())
