"""The metrics as their definitions read, one triplet at a time. It shares no code with the evaluator."""

from statistics import mean

import numpy as np


def iou(a, b):
    def area(x1, y1, x2, y2):
        return max(x2 - x1 + 1, 0) * max(y2 - y1 + 1, 0)

    shared = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    return shared / (area(*a) + area(*b) - shared)


def adjusted(row, factors):
    factors = np.float32(factors)
    if factors.ndim == 1:
        return list(row * factors)
    row = list(row)
    for rank, predicate in enumerate(sorted(range(len(row)), key=lambda c: -row[c])[: factors.shape[1]]):
        row[predicate] *= factors[predicate, rank]
    return row


def ranked(scores, image, factors, graph_constraint, allowed=None):
    """(pair, predicate, score), best first."""
    offers = []
    for pair in range(*scores.pairs.offsets[image : image + 2]):
        subject, object_ = scores.pairs.ends[pair]
        if allowed is None or (subject, object_) in allowed:
            row = adjusted(scores.foreground[pair], factors)
            confidence = scores.objects.confidence[subject] * scores.objects.confidence[object_]
            predicates = [row.index(max(row))] if graph_constraint else range(len(row))
            offers += [(pair, predicate, row[predicate] * confidence) for predicate in predicates]
    return sorted((offer for offer in offers if offer[2] > 0), key=lambda offer: -offer[2])


def hits(trial, factors, k, graph_constraint, annotated_only=False):
    """For each image with a true triplet: (row, predicate, hit) of each."""
    truth, scores, images = trial.scenes, trial.scores, []

    def same(true, found):
        boxes = truth.objects.xyxy[true].tolist(), scores.objects.xyxy[found].tolist()
        return truth.objects.labels[true] == scores.objects.labels[found] and iou(*boxes) >= 0.5

    for image in range(len(truth)):
        rows = range(*truth.pairs.offsets[image : image + 2])
        allowed = {tuple(truth.pairs.ends[row]) for row in rows} if annotated_only else None
        top = ranked(scores, image, factors, graph_constraint, allowed)[:k]
        verdicts = []
        for row in rows:
            said = [pair for pair, predicate, _ in top if predicate == truth.predicates[row]]
            hit = any(all(map(same, truth.pairs.ends[row], scores.pairs.ends[pair])) for pair in said)
            verdicts.append((row, truth.predicates[row], hit))
        images += [verdicts] * bool(verdicts)
    return images


def recall(images, wanted=lambda row, predicate: True):
    chosen = [[hit for row, predicate, hit in image if wanted(row, predicate)] for image in images]
    shares = [mean(image) for image in chosen if image]
    return 100 * mean(shares) if shares else 0


def metrics(trial, factors, k, zero_shot):
    values = {}
    for prefix in ("", "ng-"):
        images = hits(trial, factors, k, graph_constraint=not prefix)
        r = recall(images)
        mr = mean(recall(images, lambda _, p, c=c: p == c) for c in range(len(factors)))
        values |= {f"{prefix}R": r, f"{prefix}mR": mr, f"{prefix}MR": (r + mr) / 2}
        values |= {f"{prefix}F": 2 * r * mr / (r + mr) if r else 0}
        values |= {f"{prefix}zR": recall(images, lambda row, _: zero_shot[row])}
    if trial.scores.mode != "sgdet":
        values["A"] = 100 * mean(hit for image in hits(trial, factors, k, True, True) for *_, hit in image)
    return {f"{name}@{k}": value for name, value in values.items()}
