"""Opening, storing, listing and removing datasets and predictions by name."""
