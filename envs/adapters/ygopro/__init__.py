"""The full Yu-Gi-Oh! game, as ygoenv plays it."""
