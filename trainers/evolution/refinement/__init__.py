"""Refining one prompt step by step."""
