"""The interfaces that every environment has."""
