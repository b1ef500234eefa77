"""Measuring several runs side by side."""
