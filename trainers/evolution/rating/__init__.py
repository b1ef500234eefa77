"""Evolving prompts from a person's ratings."""
