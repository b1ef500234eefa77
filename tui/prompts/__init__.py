"""The page of a population of prompts."""
