"""Scene-Graph-Benchmark's metrics: match once, rank after each adjustment, then count."""
