"""The files that users bring and take home: one reader or writer a module, the readers listed in `table`.

A dataset reader gives `Annotations`. `cleaning` checks them into `Scenes`, and `assembly` makes the splits,
with `choosing` (which names are kept) and `identity` (one id a photo).

A prediction reader gives a `RawPredictions`, its arrays checked by `collecting`. `resolving` sets it against a
dataset, with `naming` (the columns), `pairing` (the images) and `alignment` (the boxes and the mode).
"""
