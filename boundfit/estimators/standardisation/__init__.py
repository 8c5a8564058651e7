"""Averaging a regression's predictions, and the choice of the default estimator."""
