"""Metrics as charts."""
