"""Evaluations in, tables out: what explains a figure."""
