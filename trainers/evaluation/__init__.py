"""Measuring policies on episodes or examples, and deciding which is better."""
