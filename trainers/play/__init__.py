"""Matches and replays that go forward a move at a time."""
