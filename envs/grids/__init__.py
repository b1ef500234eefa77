"""Worlds of square cells: navigation among walls or in a maze, and a test of memory."""
