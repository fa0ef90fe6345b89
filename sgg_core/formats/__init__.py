"""The files that users bring and take home. `table` lists the formats that are read, and tells them apart.

- `datasets/`: a reader gives `Annotations`, `cleaning` checks them into `Scenes`, and `assembly` makes the
  splits of a `Dataset`.
- `predictions/`: a reader gives `Predictions` in its file's terms, and `checking` sets them against their ground truth.
- `writers/`: one module for each format that is written.
- The other modules here are the containers, names and checks that these share.
"""
