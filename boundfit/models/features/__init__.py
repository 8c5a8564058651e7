"""Curves, jumps and interactions that a regression lacks: how to find them, and add them."""
