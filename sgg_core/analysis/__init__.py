"""Evaluations in, tables out: what explains a metric."""
