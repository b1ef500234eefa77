"""A card game's table."""
