"""The short public functions that join the parts."""
