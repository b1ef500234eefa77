"""The settings of each trainer, and those that they share."""
