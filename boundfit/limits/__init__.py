"""The inequalities, tipping points and E-values: pure functions of arrays."""
