"""Risk curves: doubly robust cumulative incidence under censoring and delayed entry."""
