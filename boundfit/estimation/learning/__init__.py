"""Learners, propensities and doubly robust scores."""
