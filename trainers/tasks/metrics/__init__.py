"""Scoring one response."""
