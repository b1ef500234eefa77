"""Copying a teacher before PPO begins."""
