"""UMAP of the (points, 6) float32 features on standard input, written to standard output as .npy."""

import io
import sys

import numpy as np
from umap import UMAP

features = np.frombuffer(sys.stdin.buffer.read(), np.float32).reshape(-1, 6)
projection = io.BytesIO()
np.save(
    projection,
    UMAP(min(15, len(features) - 1), random_state=0, compatibility_layout=True).fit_transform(features),
)
sys.stdout.buffer.write(projection.getvalue())
