"""Policies that are lists of rules."""
