"""The rules by which a protocol reads a list."""

import numpy as np
import pytest

from sgg_core import InputError, export, open_dataset, open_run
from sgg_core.analysis.misses import miss_prices
from sgg_core.data.protocol import Protocol
from tests.formats import writers
from tests.formats.test_triplet_lists import TEST, TRAIN, every_container, listed, ranks, write
from tests.support import cli


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


@pytest.fixture
def noisy(tmp_path):
    """The first image's true triplets come first and last, around a repeat and two unknown names."""
    images = listed(TEST, shift=3)
    first, last = images[0]["triplets"]
    images[0]["triplets"] = [first, first, first | {"predicate": "atop"}, first | {"object": "yeti"}, last]
    return write(tmp_path / "a.jsonl", images)


def test_repeats_and_unknown_names_take_a_place_if_the_protocol_says_so(tmp_path, data, noisy):
    for keep_repeats, drop_unknown, rank in [(0, 0, 3), (1, 0, 4), (0, 1, 1), (1, 1, 2), (0, 0, 3)]:
        protocol = Protocol(whole_lists=True, keep_repeats=keep_repeats, drop_unknown=drop_unknown)
        run = open_run(data, predictions=noisy, protocol=protocol)
        exports = [export(run.evaluate(), tmp_path / name)[0] for name in ("b.npz", "b.jsonl")]
        for each in (run, *(open_run(data, predictions=path, protocol=protocol) for path in exports)):
            facts = each.evaluate().provenance
            assert ranks(each, True)[:2] == [0, rank]
            assert (facts.objects_dropped, facts.triplets_dropped) == (drop_unknown, 2 * drop_unknown)


def test_an_export_tells_what_was_dropped_under_any_protocol(tmp_path, data, noisy):
    (path,) = export(open_run(data, predictions=noisy, protocol="r1-sgg").evaluate(), tmp_path / "b.npz")
    assert "Dropped for unknown names: 1 object and 2 triplets." in str(
        open_run(predictions=path).evaluate().result()
    )


def exported(run, data, folder, **options):
    """The run, and then what each kind of export of it opens as."""
    paths = [export(run.evaluate(), folder / name)[0] for name in ("out.npz", "out.jsonl")]
    return [run, *(open_run(data, predictions=path, **options) for path in paths)]


@every_container
def test_a_numbered_name_is_its_class_and_two_numbers_are_two_objects(tmp_path, data, suffix):
    images = listed(TEST, shift=3)
    for each in (each for image in images for each in image["triplets"]):
        each |= {end: f"{each[end]}.1" for end in ("subject", "object")}
    first = images[0]["triplets"][0]
    images[0]["triplets"].insert(0, first | {"subject": first["subject"] + "2", "predicate": "on"})
    for run in exported(open_run(data, predictions=write(tmp_path / f"a{suffix}", images)), data, tmp_path):
        assert ranks(run, True) == [1, 2] + [0, 1] * 3


def test_a_number_that_is_part_of_a_known_name_stays(tmp_path):
    images = listed(TEST[:2])
    images[0]["triplets"][0] |= {"subject": "usb", "object": "usb.3"}
    truth = write(tmp_path / "test.jsonl", images)
    assert ranks(open_run(truth, predictions=truth), True) == [0, 1] * 2


FAULTS = [
    {"subject_box": [1, 2, 3]},
    {"object_box": ["left", 2, 3, 4]},
    {"object_box": [1e30, 2, 3, 4]},
    {"object": None},
    {"predicate": None},
    {"score": None},
    {"score": "high"},
    {"subject_score": "sure"},
]


@every_container
@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_malformed_triplet_is_a_miss_in_its_place(tmp_path, data, suffix, fault):
    images = listed(TEST, score=0.5)
    images[1]["triplets"][:0] = [images[1]["triplets"][0] | fault] * 2
    run = open_run(data, predictions=write(tmp_path / f"a{suffix}", images))
    for each in exported(run, data, tmp_path):
        facts = each.evaluate().provenance
        assert (ranks(each, True)[:4], facts.triplets_malformed, facts.pairs_given) == ([0, 1, 2, 3], 2, True)


@every_container
@pytest.mark.parametrize("fault", FAULTS[:5], ids=str)
def test_a_dataset_with_one_is_refused_and_so_is_a_list_that_is_full_of_them(tmp_path, data, suffix, fault):
    images = listed(TEST)
    images[1]["triplets"][0] |= fault
    with pytest.raises(InputError, match=r"501\.jpg|line 4"):
        open_dataset(write(tmp_path / f"test{suffix}", images))
    with pytest.raises(InputError, match=r"500\.jpg|line 2|no column called"):
        open_run(data, predictions=write(tmp_path / f"a{suffix}", listed(TEST, **fault)))


def test_a_malformed_triplet_among_probabilities(tmp_path, data):
    images = listed(TEST, shift=3, scores=[0.25, 0.5, 0.125])
    images[0]["triplets"] += [images[0]["triplets"][0] | {"scores": [1, 0]}]
    images[1]["triplets"][1] |= {"subject_box": None}
    run = open_run(data, predictions=write(tmp_path / "a.json", images))
    assert run.evaluate("prior").provenance.triplets_malformed == 2
    assert (np.array(ranks(run, False)) < 9).tolist() == [True] * 3 + [False] + [True] * 4


def test_a_stated_mode_refuses_no_malformed_triplet(tmp_path, data):
    images = listed(TEST)
    images[0]["triplets"][0] |= FAULTS[0]
    run = open_run(data, predictions=write(tmp_path / "a.json", images), mode="predcls")
    assert (run.mode_name, run.evaluate().headline["R"]) == ("SGDet, annotated pairs given", 87.5)


def without_boxes(images):
    for each in (each for image in images for each in image["triplets"]):
        del each["subject_box"], each["object_box"]
    return images


@every_container
def test_triplets_without_boxes_are_scored_by_names_alone(tmp_path, data, suffix, home):
    images = without_boxes(listed(TEST))
    images[0]["triplets"][0]["predicate"] = "under"
    path = write(tmp_path / f"a{suffix}", images)
    assert "--match names" in cli("evaluate", "--data", data, "--predictions", path).stderr
    assert cli("data", "import", path, "--name", "mine", "--data", data, "--match", "names").exit_code == 0
    for run in exported(open_run(predictions="mine"), data, tmp_path, match="names"):
        result = run.evaluate().result()
        assert (result.metrics["R@100"], run.mode_name, result.provenance.triplets_malformed) == (
            87.5,
            "SGDet",
            0,
        )
        assert "matched by their names alone" in str(result)
    assert (
        open_run(data, predictions=path, match="names", mode="predcls").mode_name == "SGDet, true boxes given"
    )


@pytest.mark.parametrize(
    "box", [[0.1, 0.1, 0.5, 0.5], [90, 90, 5, 5], [900, 700, 950, 750], [1, 2, 3], "left"]
)
def test_by_names_no_box_is_refused(tmp_path, data, box):
    path = write(tmp_path / "a.jsonl", listed(TEST, subject_box=box, object_box=box))
    assert open_run(data, predictions=path, match="names").evaluate().headline["R"] == 100


def test_by_names_a_list_with_the_true_boxes_keeps_its_mode(tmp_path, data):
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", listed(TEST)), match="names")
    assert run.mode_name == "PredCls, annotated pairs given"


def test_a_miss_is_put_down_to_the_unknown_name(tmp_path, data):
    images = without_boxes(listed(TEST))
    images[0]["triplets"][0]["predicate"], images[1]["triplets"][0]["object"] = "atop", "yeti"
    prices = miss_prices(
        open_run(data, predictions=write(tmp_path / "a.json", images), match="names").evaluate()
    )["R"]
    assert prices[prices > 0].to_dict() == {"object not found": 12.5, "unknown predicate": 12.5}
