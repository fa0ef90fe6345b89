"""Relation models: their recipes, training, storage and inference. Import the module that you need."""
