"""The public functions, which join the other parts."""
