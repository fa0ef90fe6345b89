"""What every layer leans on: ragged arrays, compiled loops, progress and devices."""
