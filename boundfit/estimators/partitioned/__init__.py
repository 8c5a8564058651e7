"""Estimators that see a frame one chunk at a time, and add up what each chunk gives."""
