"""Wrapping, searching and drawing long texts."""
