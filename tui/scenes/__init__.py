"""Environments in motion."""
