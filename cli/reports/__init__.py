"""The commands that work from files alone, and start no trainer."""
