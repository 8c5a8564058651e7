"""Frozen result objects."""
