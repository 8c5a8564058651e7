"""Propensities, overlap and doubly robust scores."""
