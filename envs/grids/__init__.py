"""Worlds of square cells, seen through a window."""
