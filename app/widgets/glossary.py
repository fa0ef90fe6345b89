"""The short help text of each term, written once."""

HELP = {
    "R": "Recall: the share of an image's true triplets found among its top k, averaged over images. "
    "Common predicates dominate it.",
    "mR": "Mean recall: recall for each predicate on its own, then averaged. A rare predicate counts as much "
    "as a common one.",
    "F": "The harmonic mean of R and mR. It is high only if both are.",
    "α": "TsCM's first stage. P-Loss trains each predicate against its α most similar ones, so each position "
    "is a model of its own. 0 is plain cross-entropy.",
    "k": "How many of an image's best triplets count.",
    "constraint": "On: each pair of objects offers only its best predicate. Off (ng): it offers all of them.",
    "split": "Choose settings on val, and report on test.",
    "mode": "PredCls: boxes and labels are given. SGCls: only boxes. SGDet: only the photo. "
    "The last two need photos, and run a detector over them once.",
    "dataset": "The scenes to score. Add your own on the Data page, or with `sgg-lens --data PATH`.",
    "own dataset": "Imported predictions keep the dataset that they came with. To change it, choose a model.",
    "simulated": "Drawn from VG150 statistics. No figure on them is a measurement on real data.",
    "model": "The models that know this dataset's vocabulary, and your imported predictions.",
    "method": "How the scores are adjusted after training. Nothing is fitted on the images that are scored.",
    "groups": "By training count: the commonest 30% of predicates are the head, and the rarest 30% the tail.",
    "support": "The number of images that hold the predicate. With fewer than 10, its recall is too noisy "
    "to trust, and it is marked with *.",
    "interval": "The middle 95% of 1,000 resamples of the images. It covers the choice of images, not of "
    "training seeds.",
    "population": "The α predicates whose subject and object boxes lie most like this one's.",
    "label frequency": "The chance that a relation which is truly there was annotated.",
    "zero-shot": "Its subject class, predicate and object class never occur together in the model's training data.",
    "precision": "Of the annotated pairs for which a predicate is predicted, the share for which it is true.",
}
