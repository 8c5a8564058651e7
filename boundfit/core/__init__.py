"""Errors, argument checks, text, files and tasks: what every other part may use."""
