"""A population of prompts, and how it is bred and selected."""
