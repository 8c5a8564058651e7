"""A study's regression of the outcome."""
