"""Simulated annealing of a drawing, with the real sizes of its labels.

The items are the nodes and then one label for each arrow. An arrow runs from its subject through its
label to its object. Costs are in units of about one small blemish.
"""

import numpy as np

from sgg_core.support.compiled import jit, kernel

GAP = 7.0  # between any two items
STEP_X, STEP_Y = 16.0, 22.0  # nodes sit on this lattice, so that they line up
MIN_TAIL, MIN_HEAD = 11.0, 22.0  # of an arrow that shows before and after its label
OVERLAP, THROUGH, CROSSING, CROWDING = 80.0, 30.0, 10.0, 5.0

# An item is a row: its centre, its half size, the panels that show it (as bits), and then either where a
# node would like to be and how much, or a label's subject, object, place along their chord and distance from it.
X, Y, HALF_W, HALF_H, PANELS, HOME_X, HOME_Y, PULL, SUBJECT, OBJECT, ALONG, ASIDE = range(12)

_compiled = jit(error_model="numpy")


@_compiled
def _hang_label(items: np.ndarray, i: int) -> None:
    subject, object_ = int(items[i, SUBJECT]), int(items[i, OBJECT])
    dx, dy = items[object_, X] - items[subject, X], items[object_, Y] - items[subject, Y]
    length = (dx * dx + dy * dy) ** 0.5
    normal_x, normal_y = (-dy / length, dx / length) if length else (0.0, 1.0)
    items[i, X] = items[subject, X] + items[i, ALONG] * dx + items[i, ASIDE] * normal_x
    items[i, Y] = items[subject, Y] + items[i, ALONG] * dy + items[i, ASIDE] * normal_y


@_compiled
def _showing(items: np.ndarray, a: int, b: int) -> float:
    """The length of the line between two items that neither covers."""
    dx, dy = abs(items[a, X] - items[b, X]) + 1e-6, abs(items[a, Y] - items[b, Y]) + 1e-6
    covered = min(items[a, HALF_W] / dx, items[a, HALF_H] / dy)
    covered += min(items[b, HALF_W] / dx, items[b, HALF_H] / dy)
    return (dx * dx + dy * dy) ** 0.5 * (1 - covered)


@_compiled
def _own_cost(items: np.ndarray, i: int, width: float, height: float) -> float:
    outside = max(abs(items[i, X]) + items[i, HALF_W] - width / 2, 0)
    outside += max(abs(items[i, Y]) + items[i, HALF_H] - height / 2, 0)
    if items[i, SUBJECT] < 0:
        away = ((items[i, X] - items[i, HOME_X]) ** 2 + (items[i, Y] - items[i, HOME_Y]) ** 2) ** 0.5
        return 0.5 * outside + items[i, PULL] * away
    subject, object_ = int(items[i, SUBJECT]), int(items[i, OBJECT])
    tail, head = _showing(items, subject, i), _showing(items, i, object_)
    cost = 0.5 * outside + 2 * (max(MIN_TAIL - tail, 0) + max(MIN_HEAD - head, 0))
    cost += 0.02 * (tail + head) + 0.00012 * (tail * tail + head * head)
    if items[i, ASIDE]:
        chord = abs(items[subject, X] - items[object_, X]) + abs(items[subject, Y] - items[object_, Y])
        cost += int(items[i, PANELS]) & 1  # the first graph's arrows are straightened first
        cost += 1 + abs(items[i, ASIDE]) * (0.02 + 8 / (chord + 40)) + 8 * abs(items[i, ALONG] - 0.5)
    if items[subject, X] != items[object_, X] and items[subject, Y] != items[object_, Y]:
        cost += 0.4
    return cost


@_compiled
def _side(items: np.ndarray, a: int, b: int, point: int) -> float:
    dx, dy = items[b, X] - items[a, X], items[b, Y] - items[a, Y]
    return dx * (items[point, Y] - items[a, Y]) - dy * (items[point, X] - items[a, X])


@_compiled
def _through_cost(items: np.ndarray, label: int, item: int) -> float:
    """For an arrow that runs through an item."""
    half_w, half_h = items[item, HALF_W] + GAP, items[item, HALF_H] + GAP
    for end in (int(items[label, SUBJECT]), int(items[label, OBJECT])):
        if end < 0 or end == item:
            continue
        dx, dy = abs(items[end, X] - items[label, X]), abs(items[end, Y] - items[label, Y])
        if (
            abs(items[end, X] + items[label, X] - 2 * items[item, X]) < dx + 2 * half_w
            and abs(items[end, Y] + items[label, Y] - 2 * items[item, Y]) < dy + 2 * half_h
        ):
            depth = 1 - abs(_side(items, label, end, item)) / (half_w * dy + half_h * dx + 1e-6)
            if depth > 0:
                return THROUGH * min(0.15 + 1.5 * depth, 1)
    return 0.0


@_compiled
def _meeting_cost(items: np.ndarray, a: int, b: int) -> float:
    """For two arrows that cross, or reach one node side by side."""
    cost, in_first = 0.0, int(items[a, PANELS]) & int(items[b, PANELS]) & 1
    crossing = THROUGH if in_first else CROSSING  # the first graph is untangled first
    for end_a in (int(items[a, SUBJECT]), int(items[a, OBJECT])):
        for end_b in (int(items[b, SUBJECT]), int(items[b, OBJECT])):
            if end_a == end_b:
                ax, ay = items[a, X] - items[end_a, X], items[a, Y] - items[end_a, Y]
                bx, by = items[b, X] - items[end_a, X], items[b, Y] - items[end_a, Y]
                dot = ax * bx + ay * by
                cost += CROWDING * (abs(ax * by - ay * bx) < 0.4 * dot)
            elif _side(items, a, end_a, b) * _side(items, a, end_a, end_b) < 0:
                cost += crossing * (_side(items, b, end_b, a) * _side(items, b, end_b, end_a) < 0)
    return cost


@_compiled
def _pair_cost(items: np.ndarray, a: int, b: int) -> float:
    if not int(items[a, PANELS]) & int(items[b, PANELS]):
        return 0.0
    labels = (items[a, SUBJECT] >= 0) + (items[b, SUBJECT] >= 0)
    gap = GAP if labels else 2 * GAP
    depth = min(
        items[a, HALF_W] + items[b, HALF_W] + gap - abs(items[a, X] - items[b, X]),
        items[a, HALF_H] + items[b, HALF_H] + gap - abs(items[a, Y] - items[b, Y]),
    )
    cost = OVERLAP * min(0.3 + depth / 20, 2) if depth > 0 else 0.0
    cost += _through_cost(items, a, b) + _through_cost(items, b, a)
    return cost + _meeting_cost(items, a, b) if labels == 2 else cost


@_compiled
def _propose(items: np.ndarray, i: int, nodes: int, reach: float, random: np.random.Generator) -> int:
    """Change item i at random. Returns the other node if two were swapped, else i."""
    if i >= nodes:
        items[i, ALONG] = 0.3 + 0.025 * int(17 * random.random())
        items[i, ASIDE] = 8.0 * round(random.normal() * 4) * (random.random() < 0.5)
    elif random.random() < 0.15:
        other = int(nodes * random.random())
        for axis in (X, Y):
            items[i, axis], items[other, axis] = items[other, axis], items[i, axis]
        return other
    else:
        distance = reach * random.random() ** 2 + STEP_Y
        items[i, X] += STEP_X * round(random.normal() * distance / STEP_X)
        items[i, Y] += STEP_Y * round(random.normal() * distance / STEP_Y)
    return i


@kernel
def anneal(
    start: np.ndarray, width: float, height: float, heats: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The items after one try at each of `heats`, within about width × height around the origin."""
    items, count, nodes = start.copy(), len(start), int((start[:, SUBJECT] < 0).sum())
    costs, trial = np.zeros((count, count)), np.zeros((count, count))
    moved, is_moved = np.empty(count, np.int64), np.zeros(count, np.bool_)
    for i in range(nodes, count):
        _hang_label(items, i)
    for a in range(count):
        for b in range(count):
            costs[a, b] = _own_cost(items, a, width, height) if a == b else _pair_cost(items, a, b)
    kept = items.copy()

    for heat in heats:
        first = int((nodes if random.random() < 0.6 else count) * random.random())
        second, touched = _propose(items, first, nodes, width / 3, random), 0
        for i in range(count):
            follows = i, int(items[i, SUBJECT]), int(items[i, OBJECT])
            is_moved[i] = first in follows or second in follows
            if is_moved[i]:
                moved[touched], touched = i, touched + 1
                if i >= nodes:
                    _hang_label(items, i)

        allowance = -heat * np.log(random.random())
        for a in moved[:touched]:
            for b in range(count):
                allowance += costs[a, b] * (b >= a or not is_moved[b])
        for a in moved[:touched]:
            trial[a, a] = _own_cost(items, a, width, height)
            allowance -= trial[a, a]
        for a in moved[:touched]:
            for b in range(count):
                if allowance > 0 and (b > a or not is_moved[b]):  # most tries fail early
                    trial[a, b] = trial[b, a] = _pair_cost(items, a, b)
                    allowance -= trial[a, b]

        source, target = (items, kept) if allowance > 0 else (kept, items)
        for a in moved[:touched]:
            for field in (X, Y, ALONG, ASIDE):
                target[a, field] = source[a, field]
            for b in range(count if allowance > 0 else 0):
                costs[a, b] = costs[b, a] = trial[a, b]
    return items
