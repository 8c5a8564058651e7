"""Evaluate an identified formula on data, as a function of row weights."""
