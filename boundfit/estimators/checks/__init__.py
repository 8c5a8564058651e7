"""Whether a stated model can be trusted."""
