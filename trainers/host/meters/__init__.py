"""Measuring the host's machine."""
