"""Asking R for something, whether it called us or is embedded here."""
