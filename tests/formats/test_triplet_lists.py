import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgg_core import export, open_dataset, open_run
from sgg_core.errors import InputError
from tests.formats import writers
from tests.formats.writers import OBJECTS, PREDICATES, Graph, contents, some_graphs
from tests.support import cli, cli_json

TRAIN, TEST = some_graphs(20), some_graphs(4, first_id=500)
every_container = pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv"])


def triplet(graph, subject, object_, predicate, /, shift=0, **more):
    ends = {}
    for end, row in (("subject", subject), ("object", object_)):
        ends |= {end: OBJECTS[graph.labels[row]], f"{end}_box": [side + shift for side in graph.boxes[row]]}
    return ends | ({} if predicate is None else {"predicate": PREDICATES[predicate]}) | more


def listed(graphs, **more):
    return [
        {"image": f"{g.id}.jpg", "triplets": [triplet(g, *row, **more) for row in g.triplets]} for g in graphs
    ]


def write(path, images):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".json":
        return writers.dump(path, images)
    if path.suffix == ".jsonl":
        path.write_text("".join(f"{json.dumps(image)}\n" for image in images))
        return path
    rows = []
    for image in images:
        for given_ in image["triplets"] or [{}]:
            row = {key: value for key, value in (image | given_).items() if not isinstance(value, list)}
            for end in ("subject", "object"):
                row |= {
                    f"{end}_{side}": value
                    for side, value in zip(("x1", "y1", "x2", "y2"), given_.get(f"{end}_box", ()))
                }
            rows.append(row)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        table.writeheader()
        table.writerows(rows)
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


def ranks(run, graph_constraint):
    return np.minimum(run.evaluate(graph_constraint=graph_constraint).outcome.ranks, 9999).tolist()


def plain_ranks(graph, triplets, graph_constraint):
    """Walk down the list, skipping what was said before."""
    seen, said = set(), []
    for each in sorted(triplets, key=lambda each: -each.get("score", 0)):
        pair = tuple((each[end].lower(), *each[f"{end}_box"]) for end in ("subject", "object"))
        if (key := pair if graph_constraint else (pair, each["predicate"].lower())) not in seen:
            seen.add(key)
            said.append((pair[0], each["predicate"].lower(), pair[1]))
    ends = [(OBJECTS[label], *box) for label, box in zip(graph.labels, graph.boxes)]
    wanted = [(ends[s], PREDICATES[p], ends[o]) for s, o, p in graph.triplets]
    return [said.index(each) if each in said else 9999 for each in wanted]


@every_container
@settings(max_examples=10)
@given(
    seed=st.integers(0, 10**6), scores=st.sampled_from([None, [0.25, 0.5], [-3.0, -1.5, 0.0], [1e-9, 7, 99]])
)
def test_the_ranks_are_the_places_in_the_list(tmp_path_factory, data, suffix, seed, scores):
    random = np.random.default_rng(seed)

    def guess(graph):
        made = triplet(
            graph,
            *random.permutation(3)[:2],
            0,
            **({"score": float(random.choice(scores))} if scores else {}),
        )
        made["predicate"] = str(random.choice([*PREDICATES, "ON", "Near", "beside", "under"]))
        return made | {"subject": str(random.choice([made["subject"], made["subject"].upper(), "unicorn"]))}

    images = [{"image": g.id, "triplets": [guess(g) for _ in range(random.integers(10, 60))]} for g in TEST]
    run = open_run(data, predictions=write(tmp_path_factory.mktemp("list") / f"a{suffix}", images))
    for side in (True, False):
        assert ranks(run, side) == [
            rank for g, image in zip(TEST, images) for rank in plain_ranks(g, image["triplets"], side)
        ]


@every_container
def test_unknown_names_are_counted_listed_and_survive_an_export(tmp_path, data, suffix):
    images = listed(TEST, score=0.5)
    first = images[0]["triplets"]
    first[:0] = [first[0] | {"predicate": "Perched_On"}, first[0] | {"predicate": "perched on"}]
    images.append(listed(some_graphs(1, first_id=900), score=0.5)[0])
    run = open_run(data, predictions=write(tmp_path / f"a{suffix}", images))
    assert (run.mode, ranks(run, True)[:2], ranks(run, False)[:2]) == ("predcls", [9999, 1], [1, 2])
    assert any(
        "Unknown predicates in the list: 2." in note and "perched on (2)" in note
        for note in run.evaluate().provenance.notes
    )
    again = open_run(predictions=export(run.evaluate(), tmp_path / "again.npz")[0])
    assert again.evaluate().result().metrics["ng-P@100"] == run.evaluate().result().metrics["ng-P@100"]
    assert (ranks(again, True), ranks(again, False)) == (ranks(run, True), ranks(run, False))
    for each in (run, again):
        with pytest.raises(InputError, match="probabilit"):
            each.evaluate("frontier")


@every_container
def test_an_image_without_predictions_scores_0(tmp_path, data, suffix):
    def scored(images):
        result = cli_json("evaluate", "--data", data, "--predictions", write(tmp_path / f"a{suffix}", images))
        return result["images"], result["metrics"]["R@100"]

    images = listed(TEST)
    assert scored([images[0] | {"triplets": []}, *images[1:]]) == scored(images[1:]) == (4, 75)
    assert scored(images[3:]) == (4, 25)


def test_thousands_of_triplets_an_image(tmp_path, data):
    wrong = [triplet(TEST[0], 0, 1, 0, shift=500 + n / 16, score=1 - n / 4000) for n in range(3000)]
    images = listed(TEST, shift=3, score=0.125)
    images[0]["triplets"] += wrong
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", images))
    assert (run.mode, ranks(run, True)[:4]) == ("sgdet", [3000, 3001, 0, 1])


@every_container
@pytest.mark.parametrize("frame", [1, 1000])
def test_boxes_in_another_frame(tmp_path, data, suffix, frame):
    images = listed(TEST)
    for each in (each for image in images for each in image["triplets"]):
        each |= {
            key: (np.divide(each[key], [1024, 800] * 2) * frame).tolist()
            for key in ("subject_box", "object_box")
        }
    framed = [image | {"width": frame, "height": frame} for image in images]
    run = open_run(data, predictions=write(tmp_path / f"a{suffix}", framed))
    assert (run.mode, run.evaluate().headline["R"]) == ("predcls", 100)
    if frame == 1:
        with pytest.raises(InputError, match="Give --frame fractions"):
            open_run(data, predictions=write(tmp_path / f"b{suffix}", images))
        dataset = open_dataset(write(tmp_path / f"test{suffix}", framed))
        assert dataset.split("test").objects.xyxy[0] == pytest.approx(
            np.divide(TEST[0].boxes[0], [1.024, 0.8] * 2)
        )


def test_a_score_for_each_predicate(tmp_path, data):
    def image(graph):
        subject, object_, predicate = graph.triplets[0]
        right, wrong = (0.5 * np.eye(3)[each % 3] + 0.01 for each in (predicate, predicate + 1))
        guesses = [
            triplet(
                graph,
                subject,
                object_,
                None,
                3,
                scores=scores.tolist(),
                subject_score=score,
                object_score=0.5,
            )
            for scores, score in ((wrong, 0.5), (right, 0.75 if graph is TEST[0] else 0.25))
        ]
        return {"image": graph.id, "triplets": guesses}

    run = open_run(data, predictions=write(tmp_path / "a.json", images := list(map(image, TEST))))
    assert (ranks(run, True)[::2], ranks(run, False)[::2]) == ([0, 9999, 9999, 9999], [0, 1, 1, 1])
    assert run.evaluate("prior").provenance.method == "prior"
    for each in (each for image_ in images for each in image_["triplets"]):
        each["scores"].append(0.1)
    with pytest.raises(InputError, match="none for background"):
        open_run(data, predictions=write(tmp_path / "b.json", images))


def test_a_stated_mode_corrects_no_name(tmp_path, data):
    images = listed(TEST)
    for each in images[1]["triplets"]:
        each |= {end: "unicorn" for end in ("subject", "object") if each[f"{end}_box"] == TEST[1].boxes[0]}
    path = write(tmp_path / "a.json", images)
    assert open_run(data, predictions=path).evaluate().headline["R"] == 75
    with pytest.raises(InputError, match=r"not PredCls.* 501\.jpg"):
        open_run(data, predictions=path, mode="predcls")


@every_container
def test_a_list_without_scores_is_a_dataset(tmp_path, suffix):
    for split, graphs in (("train", TRAIN), ("test", TEST)):
        images = listed(graphs)
        images[0]["triplets"][0]["subject"] = images[0]["triplets"][0]["subject"].upper()
        write(tmp_path / "data" / f"{split}{suffix}", images)
    together = [
        image | {"split": split}
        for split, graphs in (("train", TRAIN), ("Test", TEST))
        for image in listed(graphs)
    ]
    for dataset in map(open_dataset, [tmp_path / "data", write(tmp_path / f"all{suffix}", together)]):
        assert contents(*dataset.splits.values()) == {graph.id: graph.content() for graph in TRAIN + TEST}
        assert len(dataset.split("test").objects) == 3 * len(TEST)
    alone = write(tmp_path / f"scenes{suffix}", listed(TRAIN))
    result = cli_json("evaluate", "--data", alone, "--predictions", alone)
    assert (result["images"], result["metrics"]["R@100"]) == (20, 100)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace("0.", "0,").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: f"My results\n\n{text.replace(',', ' , ')},,,\n\n".encode(),
        lambda text: text.replace("subject_x1", "Subject X1").replace("\n", "\r").encode(),
    ],
    ids=["semicolons", "tabs", "title-and-spaces", "header-case"],
)
def test_however_a_spreadsheet_saves_it(tmp_path, data, resave):
    images = listed(TEST, score=0.125)
    for image in images:
        image["image"] = image["image"].removesuffix(".jpg")
        image["triplets"][1]["score"] = 0.875
    path = write(tmp_path / "a.csv", images)
    path.write_bytes(resave(path.read_text("utf-8")))
    assert ranks(open_run(data, predictions=path), True) == [1, 0] * 4


@pytest.mark.parametrize(
    ("suffix", "change", "cause"),
    [
        (".jsonl", {"object": None}, "line 2, for the image 501.jpg, does not have the expected layout"),
        (".json", {"score": None}, "the image 501.jpg has no finite score"),
        (".json", {"predicate": None}, "image 501.jpg, has a triplet with neither"),
        (".csv", {"score": "high"}, "line 4, has 'high' in the column score"),
        (".csv", {"subject_box": ["1,024", 0, 5, 5]}, "line 4, has '1,024' in the column subject_x1"),
        (".csv", {"predicate": ""}, "line 4, has nothing in the column predicate"),
        (".csv", {"width": 500}, "501.jpg needs both a width and a height"),
    ],
)
def test_a_fault_throughout_is_named_with_its_first_place(tmp_path, data, suffix, change, cause):
    images = listed(TEST, score=0.5)
    for each in (each for image in images[1:] for each in image["triplets"]):
        each |= change
    refusal = cli("evaluate", "--data", data, "--predictions", write(tmp_path / f"a{suffix}", images)).stderr
    assert cause in refusal and "It was taken for a triplet list" in refusal


def test_names_that_a_spreadsheet_reader_would_take_for_numbers_or_nothing(tmp_path):
    images = listed(
        [Graph("007", [[0, 0, 9, 9], [5, 5, 20, 20]], [0, 1], [[0, 1, 0]])], subject="NA", object="1.50"
    )
    scenes = open_dataset(write(tmp_path / "test.csv", [images[0] | {"image": "007"}])).split("test")
    assert (scenes.image_ids.tolist(), scenes.vocabulary.objects) == (["007"], ("1.50", "NA"))


@pytest.mark.parametrize("score", ["0,5", "1"])
def test_a_point_that_may_group_thousands_is_not_guessed(tmp_path, data, score):
    path = write(
        tmp_path / "a.csv", [image | {"width": "W", "height": 800} for image in listed(TEST, score="S")]
    )
    path.write_text(
        path.read_text("utf-8").replace(",", ";").replace("W", "1.024").replace("S", score), "utf-8"
    )
    with pytest.raises(InputError, match=r"line 2, has '1\.024' in the column width"):
        open_run(data, predictions=path)


@every_container
def test_a_folder_may_hold_one_list_beside_its_photos(tmp_path, data, suffix):
    write(tmp_path / f"scenes{suffix}", listed(TEST)).with_name("500.jpg").touch()
    assert sum(split["photos"] for split in cli_json("data", "info", tmp_path)["splits"].values()) == 1
    assert open_run(data, predictions=tmp_path).evaluate().headline["R"] == 100


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv"])
def test_a_table_of_triplets_as_pandas_writes_it(tmp_path, data, suffix):
    import pandas as pd

    rows = [
        {"image": image["image"], **each} for image in listed(TEST, shift=3.5) for each in image["triplets"]
    ]
    table, path = pd.DataFrame(rows[1::2] + rows[::2]), tmp_path / f"a{suffix}"
    if suffix == ".csv":
        table.to_csv(path)
    else:
        table.to_json(path, orient="records", lines=suffix == ".jsonl")
    assert ranks(open_run(data, predictions=path), True) == [1, 0] * 4


@pytest.mark.parametrize("scores", [{}, {"score": 0.5}])
def test_an_export_invents_no_scores_for_a_list_without_any(tmp_path, data, scores):
    run = open_run(data, predictions=write(tmp_path / "a.json", listed(TEST, **scores)))
    (again,) = export(run.evaluate(), tmp_path / "again.npz")
    assert open_run(predictions=again).origin.ranked == bool(scores)
