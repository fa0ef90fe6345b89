"""The rules by which a protocol reads a list."""

import pytest

from sgg_core import export, open_run
from sgg_core.data.protocol import Protocol
from tests.formats import writers
from tests.formats.test_triplet_lists import TEST, TRAIN, listed, ranks, write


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
