"""Ground truth and scores as frozen flat arrays, and their parts."""
