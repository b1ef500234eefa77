"""Measuring several policies alike, as `eval` and `compare` do."""
