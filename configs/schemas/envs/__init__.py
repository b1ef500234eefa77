"""The settings of environments."""
