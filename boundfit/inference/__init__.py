"""Replicates, small-sample corrections, pooling and intervals."""
