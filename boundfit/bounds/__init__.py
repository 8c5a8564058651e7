"""The inequalities, intervals, tipping points and E-values: pure functions of arrays."""
