"""E(Y | do(a)) by an identified formula."""
