import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scores import Scores
from sgg_core.graphs.graph import Node
from sgg_core.graphs.summary import GraphOptions, summarise

PREDICATES = ("on", "wearing", "sitting on", "walking on", "near")


def summary(labels, chances, factors=1, **wanted):
    """`chances` is (objects, objects, predicates), or a dict of its entries above 0.001."""
    count = len(labels)
    if isinstance(chances, dict):
        entries, chances = chances, np.full((count, count, len(PREDICATES)), 0.001)
        for (subject, predicate, object_), chance in entries.items():
            chances[subject, object_, PREDICATES.index(predicate)] = chance
    objects = Objects(np.array([0, count]), np.zeros((count, 4)), np.zeros(count), np.ones(count))
    pairs = Pairs.between(objects)
    foreground = chances[tuple(pairs.ends.T)].astype(np.float32)
    beliefs = Scores("predcls", objects, pairs, foreground, 1 - foreground.sum(axis=1))
    nodes, allowed = [Node(label, (0, 0, 1, 1)) for label in labels], np.ones(foreground.shape, bool)
    return summarise(beliefs, foreground * factors, allowed, nodes, PREDICATES, GraphOptions(**wanted))


def said(*arguments, **options):
    return [(edge.subject, edge.predicate, edge.object) for edge in summary(*arguments, **options)]


def test_a_pile_of_like_relations_leaves_room_for_another():
    chances = {(cup, "on", 0): 0.9 - cup / 100 for cup in range(1, 5)} | {(0, "on", 5): 0.5}
    assert said(["table", *["cup"] * 4, "floor"], chances, relations=2) == [(1, "on", 0), (0, "on", 5)]


def test_separate_things_come_before_clothes_and_a_switch_shows_them_all():
    labels = ["man", "bench", "hat", "shirt", "jean", "shoe", "tie"]
    chances = {(0, "wearing", item): 0.95 for item in range(2, 7)} | {(0, "on", 1): 0.5}
    assert said(labels, chances, relations=1) == [(0, "on", 1)]
    assert len(said(labels, chances)) == 1 + 3
    assert len(said(labels, chances, relations=1, all_parts=True)) == 1 + 5


def test_an_edge_that_only_the_method_favours_is_doubtful():
    chances = {(0, "on", 1): 0.85, (0, "walking on", 1): 0.03}
    [before], [after] = (summary(["man", "street"], chances, factors) for factors in (1, [1, 1, 1, 50, 1]))
    assert (before.predicate, before.doubtful, after.predicate, after.doubtful) == (
        "on",
        False,
        "walking on",
        True,
    )


def test_filling_goes_on_to_unlikely_pairs_and_marks_them():
    edges = summary(["cup", "table", "dog", "cat"], {(0, "on", 1): 0.9}, relations=4, fill=True)
    assert [edge.doubtful for edge in edges] == [False, True, True, True]


@given(st.integers(0, 2**32), st.integers(2, 7), st.integers(1, 25))
def test_two_objects_get_one_edge_and_a_subject_one_posture(seed, count, relations):
    random = np.random.default_rng(seed)
    labels = random.choice(["man", "bench", "street", "hat"], count).tolist()
    triplets = said(labels, random.random((count, count, 5)) / 5, relations=relations, fill=True)
    assert (
        len({frozenset((s, o)) for s, _, o in triplets})
        == len(triplets)
        == min(relations, count * (count - 1) // 2)
    )
    postures = {(subject, predicate) for subject, predicate, _ in triplets if predicate in PREDICATES[2:4]}
    assert len(postures) == len({subject for subject, _ in postures})
