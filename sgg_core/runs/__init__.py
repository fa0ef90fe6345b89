"""A run is one source of scores with its ground truth: a model on a dataset, or imported predictions."""
