"""Rebuild the simulator's statistics from a training split: python -m benchmarks.bundled_statistics DATA"""

import sys

import numpy as np

from sgg_core.catalog.datasets import open_dataset
from sgg_core.simulation.statistics import FILE, summarise

np.savez_compressed(FILE, **vars(summarise(open_dataset(sys.argv[1]).split("train"))))
