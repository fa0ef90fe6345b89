"""The short help text of each term, written once."""

HELP = {
    "R": "Recall is the share of an image's ground-truth triplets that are among its top k predictions, "
    "averaged over images. Common predicates dominate it.",
    "R of one": "This is the share of the predicate's ground-truth triplets in an image that are among the top k "
    "predictions, averaged over the images that hold it.",
    "mR": "Mean recall is the recall of each predicate on its own, averaged over predicates. A rare predicate "
    "counts as much as a common one.",
    "F": "F is the harmonic mean of R and mR. It is high only if both are.",
    "α": "α is the size of the populations in P-Loss, TsCM's first stage, and 0 is plain cross-entropy. A model "
    "that was trained with this α is used if there is one. Otherwise the effect of α is derived from the "
    "probabilities of the α 0 model, with no training.",
    "k": "Recall counts this many of each image's best triplets.",
    "constraint": "With the graph constraint, each pair of objects offers only its best predicate. Without it "
    "(ng), a pair offers all of them.",
    "protocol": "Each project's evaluator counts in its own way. Choose the one that the papers you compare with use.",
    "match": "This is what a prediction must share with a true triplet besides its names: both boxes, both masks, the "
    "box around the two, or nothing. By default it is masks if the dataset has them, and otherwise boxes.",
    "pair limit": "Under the graph constraint, a pair of objects offers this many predicates. By default it is 2 for "
    "Open Images, all that a list has for PSG and R1-SGG, and otherwise 1.",
    "split": "Choose settings on the validation split (val), and report results on the test split.",
    "mode": "In PredCls the boxes and labels are given, in SGCls only the boxes, and in SGDet only the photo. "
    "The last two need photos, and run a detector over them once. With annotated pairs given, the model "
    "is also told which pairs are related, which is much easier.",
    "dataset": "These are the scenes that are scored. Add your own on the Data page, or start the app with "
    "`sgg-lens --data PATH`.",
    "boxes": "This is the order of a box's four numbers: corners with x first or with y first, or a corner or the "
    "centre and then the width and height.",
    "frame": "Boxes are measured in the pixels of the annotated image, in fractions of it, on a grid of 1000 over it, "
    "or on a grid of 999 over the image padded to a square.",
    "subset": "An image of the split that the predictions leave out scores 0. With this on, it is not scored, and "
    "every result says how many images are.",
    "own dataset": "Imported predictions keep the dataset that they came with. To use another, choose a model.",
    "model": "The list has the models that fit this dataset, and then your imported predictions.",
    "method": "The method adjusts the scores after training. It is never fitted on the images that it is "
    "scored on.",
    "groups": "By their training counts, the commonest 30% of predicates are the head, and the rarest 30% are "
    "the tail.",
    "support": "A predicate that occurs in fewer than 10 scored images is marked with *, since its recall is "
    "too noisy to trust.",
    "interval": "The interval is the middle 95% of 1,000 resamples of the images. It covers the choice of "
    "images, but not the choice of training seed.",
    "populations": "A predicate's population is the α predicates that P-Loss sets it apart from. The paper's ψ "
    "takes those whose boxes lie most like its own. Context takes those that join the same object classes.",
    "label frequency": "The label frequency is the model's mean score for a predicate on the pairs that are "
    "annotated with it. DLFE and Train-Est divide the predicate's score by it.",
    "zero-shot": "A triplet is zero-shot if its subject class, predicate and object class never occur together "
    "in the model's training data.",
    "precision": "A predicate's precision is the share of the annotated pairs predicted as it on which it is "
    "true.",
    "frontier": "Any model can trade R for mR with one factor for each predicate. The baseline's frontier is what the "
    "frontier method gets from it in that way, so a method has earned only the mR that it has above it at the same R.",
    "sources": "A fixed triplet is sorted by what its pair said before, and a broken one by what it says now. A missed "
    "pair has the right word or none, but is ranked too low or has the wrong objects. Click a bar for its triplets.",
    "average precision": "A predicate's average precision says how well its scores rank all pairs of all images. No "
    "factor for the predicate can move it, so it rises only if the model learned something.",
    "pairs": "A pair of objects can be annotated several times, with one predicate or with several. Recall "
    "counts every annotation, and precision counts each pair once.",
}
