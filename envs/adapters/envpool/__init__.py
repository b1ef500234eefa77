"""envpool's environments."""
