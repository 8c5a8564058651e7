"""Summaries, plots and reports. They read results and compute no statistics."""
