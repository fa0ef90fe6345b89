"""Bundled models, aggregate statistics, published figures and sample photos."""

from pathlib import Path

ASSETS = Path(__file__).parent
