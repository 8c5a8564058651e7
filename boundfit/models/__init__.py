"""Regressions, hazards and learners, fitted under any row weights."""
